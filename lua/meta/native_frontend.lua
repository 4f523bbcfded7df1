---@meta
-- src/bind/frontend/frontend.c

---@class kiln.native
---@field frontend kiln.native.frontend

---@class kiln.RewriteRequest
---@field original string
---@field preprocessed string  What `clang -E` made of `original`.
---@field arguments string[]  For libclang; at most 32.
---@field is_thorough boolean?  With the checks of `kiln check`.
---@field only_kernel string?  Gets the events of a trace,
---@field is_counted boolean?  or those of a line profile.

---As a `kiln.ParsedProgram`, except that lines are those of `original`.
---@class kiln.RawParsedProgram
---@field failure string?
---@field line integer?  Of the failure; 0 if unknown.
---@field functions kiln.OutlinedFunction[]?  This and the next two may be there despite a failure.
---@field comments { first: integer, last: integer }[]?  Their bytes in `original`.
---@field has_warnings boolean?
---@field preprocessed string?  Not set by C.
---@field text string?  This and what follows are there if it could be rewritten.
---@field sites kiln.Site[]?
---@field objects kiln.CheckedObject[]?
---@field has_untraced_global boolean?
---@field has_untraced_local boolean?
---@field may_write_const boolean?
---@field table_size integer?
---@field local_unit integer?
---@field dependences table?
---@field types table[]?

---@class kiln.native.frontend
---@field load fun(library: string): string?  Returns why libclang cannot be loaded.
---@field rewrite fun(request: kiln.RewriteRequest): kiln.RawParsedProgram  After `load`.
