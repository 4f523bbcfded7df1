---@meta _
-- The argument and the result of `kiln.tune`.

---@alias kiln.TuneValues table<string|integer, kiln.Param|number|string|boolean|(number|string|boolean)[]>

---@class kiln.TuneOptions
---@field [1] string?  The program: a path, or source.
---@field program string?  The same.
---@field run fun(candidate: table<string, any>, program: kiln.Program): any  Launches, and nothing else.
---@field defines kiln.TuneValues?
---@field values kiln.TuneValues?  For `run` alone.
---@field groups (integer|integer[])[]?
---@field options string|string[]?  A list holds alternatives.
---@field include string|string[]?
---@field where (fun(candidate: table<string, any>): any)?
---@field expect table|boolean?  References by output.
---@field tolerance number|{ absolute: number?, relative: number?, ulp: number? }?
---@field strategy "exhaustive"|"random"|"local"?
---@field budget integer?  Candidates.
---@field seconds number?
---@field seed integer?
---@field timeout number?
---@field jobs integer?
---@field file string|boolean?
---@field retune boolean?
---@field quiet boolean?

---@class kiln.TunedCandidate
---@field values table<string, any>
---@field status "ok"|"dropped"|"unbuilt"|"refused"|"wrong"|"crashed"|"hung"
---@field reason string?
---@field seconds number?
---@field low number?
---@field high number?
---@field runs integer?
---@field finalist boolean

---@class kiln.Tuning
---@field values table<string, any>
---@field seconds number
---@field program kiln.Program
---@field candidates kiln.TunedCandidate[]
---@field stored boolean
---@field run fun(self: kiln.Tuning): any
---@field plot fun(self: kiln.Tuning, options: kiln.PlotOptions?)
---@field save fun(self: kiln.Tuning, path: string)

---@class kiln
---@field tune fun(options: kiln.TuneOptions): kiln.Tuning
