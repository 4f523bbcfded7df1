---@meta kiln.algo
-- The part of `kiln.algo` that docs/reference/algo.md describes.

---@class kiln.algo
local algo = {}

---@alias kiln.Inputs table<string, kiln.Buffer|number|boolean|number[]>

---@class kiln.ExpressionOptions
---@field header string?  A file with the functions and structs that the expression needs.

---Stores an OpenCL C expression, in `i` and the named inputs, in every element.
---@param target kiln.Buffer|kiln.Type|string  A type makes a new buffer.
---@param expression string
---@param inputs kiln.Inputs?
---@param options kiln.ExpressionOptions?
---@return kiln.Buffer
function algo.map(target, expression, inputs, options) end

---Stores `first + i * step`.
---@param buffer kiln.Buffer
---@param first number?  0 by default.
---@param step number?  1 by default.
---@return kiln.Buffer buffer
function algo.iota(buffer, first, step) end

---Converts numbers, clamping those that do not fit an integer.
---@param source kiln.Buffer
---@param type kiln.Type|string  Of a new buffer.
---@return kiln.Buffer
---@overload fun(source: kiln.Buffer, options: { into: kiln.Buffer }): kiln.Buffer
function algo.convert(source, type) end

---@param buffer kiln.Buffer
---@return any # A number; of vectors, a sequence.
---@overload fun(expression: string, inputs: kiln.Inputs, options: kiln.ExpressionOptions?): any
function algo.sum(buffer) end

---@param x kiln.Buffer
---@param y kiln.Buffer
---@return number
function algo.dot(x, y) end

---@param buffer kiln.Buffer
---@return any # A number; of vectors, a sequence; of no elements, nil.
---@overload fun(expression: string, inputs: kiln.Inputs, options: kiln.ExpressionOptions?): any
function algo.min(buffer) end

---@param buffer kiln.Buffer
---@return any # A number; of vectors, a sequence; of no elements, nil.
---@overload fun(expression: string, inputs: kiln.Inputs, options: kiln.ExpressionOptions?): any
function algo.max(buffer) end

---@param buffer kiln.Buffer
---@return integer? index  From 0, of the first minimum.
---@return number? value
---@overload fun(expression: string, inputs: kiln.Inputs, options: kiln.ExpressionOptions?): integer?, number?
function algo.argmin(buffer) end

---@param buffer kiln.Buffer
---@return integer? index  From 0, of the first maximum.
---@return number? value
---@overload fun(expression: string, inputs: kiln.Inputs, options: kiln.ExpressionOptions?): integer?, number?
function algo.argmax(buffer) end

---Combines the elements in their order.
---@param buffer kiln.Buffer
---@param operator string  An associative expression in `a` and `b`.
---@param identity any
---@param options kiln.ExpressionOptions?
---@return any
---@overload fun(expression: string, inputs: kiln.Inputs, operator: string, identity: any, options: table?): any
function algo.reduce(buffer, operator, identity, options) end

---@class kiln.ScanOptions: kiln.ExpressionOptions
---@field exclusive boolean?
---@field operator string?  An associative expression in `a` and `b`.
---@field identity any  Needed with an operator.
---@field into kiln.Buffer?

---Prefix sums, in place unless `into` is given.
---@param buffer kiln.Buffer
---@param options kiln.ScanOptions?
---@return kiln.Buffer
function algo.scan(buffer, options) end

---@class kiln.CompactOptions: kiln.ExpressionOptions
---@field inputs kiln.Inputs?
---@field into kiln.Buffer?

---Stream compaction: the elements that pass a test, in order.
---@param buffer kiln.Buffer
---@param keep string|kiln.Buffer  A test in `x` and `i`, or flags.
---@param options kiln.CompactOptions?
---@return kiln.Buffer
function algo.compact(buffer, keep, options) end

---@param buffer kiln.Buffer
---@param bins integer
---@param options { min: number?, max: number?, into: kiln.Buffer? }?
---@return kiln.Buffer counts  Of uint.
function algo.histogram(buffer, bins, options) end

---@class kiln.SortOptions
---@field descending boolean?
---@field bits integer?  Sorts unsigned keys by only that many low bits.

---A stable sort in place. NaN goes last.
---@param keys kiln.Buffer
---@param values kiln.Buffer?
---@param options kiln.SortOptions?
---@return kiln.Buffer keys
---@return kiln.Buffer? values
---@overload fun(keys: kiln.Buffer, options: kiln.SortOptions): kiln.Buffer
function algo.sort(keys, values, options) end

---The product of two matrices, whose widths are their numbers of columns.
---@param a kiln.Buffer
---@param b kiln.Buffer
---@param options { into: kiln.Buffer? }?
---@return kiln.Buffer
function algo.matmul(a, b, options) end

---Frees the temporary memory that the algorithms keep, and that of freed buffers.
---@param context kiln.Context?  By default the default one.
function algo.trim(context) end

return algo
