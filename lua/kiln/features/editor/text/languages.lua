-- What the editor knows of OpenCL C, GLSL and Lua: their words, comments and blocks.
local annotations = require "kiln.sketch.bare.annotation"
local lua_syntax = require "kiln.features.console.lua_syntax"
local paths = require "kiln.util.paths"

local languages = {}

---@class kiln.Language
---@field name string
---@field comment string  The marker of a line comment.
---@field words table<string, kiln.TokenKind>
---@field opener string  Text that every comment or string of several lines starts with or holds.
---@field open fun(line: string, at: integer): string?, integer?  Its state, and where its body starts.
---@field starts_block fun(code: string): boolean  Whether the next line is indented.
---@field ends_block table<string, true>  Words that outdent a line if they are alone on it.
---@field declares fun(line: string): string?  The name of the function whose declaration starts there.
---@field library string?  A pattern for the embedded files that declare Kiln's functions.
---@field indent string
---@field has_directives boolean?
---@field annotations table<string, kiln.TokenKind>  The words that count after an @ in a comment.

---@param words table<string, kiln.TokenKind>
---@param kind kiln.TokenKind
---@param list string  "a{b,c}" stands for ab and ac.
local function add(words, kind, list)
   for word in list:gmatch "%S+" do
      local before, choices, after = word:match "^(.-){(.-)}(.*)$"
      for choice in (before and choices .. "," or ""):gmatch "(.-)," do
         add(words, kind, before .. choice .. after)
      end
      words[word] = not before and kind or nil
   end
end

local C_KEYWORDS = [[break case const continue default do else for if inline return struct switch
   volatile while]]
local C_MATH = [[{,a}{sin,cos,tan}{,h} abs ceil clamp cross degrees distance dot exp exp2 floor fma
   fract frexp isinf isnan ldexp length log log2 max min mix modf normalize pow radians round sign
   smoothstep sqrt step trunc all any]]
local SCALARS = "{char,uchar,short,ushort,int,uint,long,ulong,half,float,double}{,2,3,4,8,16}"

local WORDS = {}

WORDS["OpenCL C"] = {
   keyword = C_KEYWORDS
      .. [[ {,__}{kernel,global,local,constant,private,read_only,write_only,read_write}
      enum extern goto restrict sizeof static typedef union __attribute__]],
   type = SCALARS .. [[ bool void signed unsigned size_t ptrdiff_t {,u}intptr_t sampler_t event_t
      image{1d,2d,3d,1d_array,2d_array,1d_buffer}_t]],
   constant = [[true false NULL NAN INFINITY MAXFLOAT {FLT,DBL}_{MAX,MIN,EPSILON} {INT,LONG}_{MAX,MIN}
      U{INT,LONG}_MAX M_{PI,PI_2,PI_4,1_PI,2_PI,E,LN2,LN10,SQRT2,SQRT1_2}{,_F}
      CLK_{LOCAL,GLOBAL}_MEM_FENCE CLK_FILTER_{NEAREST,LINEAR} CLK_NORMALIZED_COORDS_{TRUE,FALSE}
      CLK_ADDRESS_{NONE,CLAMP,CLAMP_TO_EDGE,REPEAT,MIRRORED_REPEAT}]],
   builtin = C_MATH
      .. (" {as,convert}_%s convert_%s_sat "):format(SCALARS, SCALARS)
      .. [[
      get_{global,local}_{id,size} get_{group_id,num_groups,work_dim,global_offset} barrier
      {,read_,write_}mem_fence {read,write}_image{f,i,ui} get_image_{width,height,depth,dim}
      {atomic,atom}_{add,sub,xchg,inc,dec,cmpxchg,min,max,and,or,xor} v{load,store}{2,3,4,8,16,_half}
      {native,half}_{sin,cos,tan,exp,exp2,exp10,log,log2,log10,powr,recip,rsqrt,sqrt,divide}
      fast_{length,distance,normalize} {,a}{sin,cos,tan}pi atan2 cbrt copysign erf erfc exp10 expm1
      fabs fdim fmax fmin fmod hypot lgamma tgamma log10 log1p mad nextafter pown powr remainder rint
      rootn rsqrt sincos abs_diff {add,sub,mad}_sat hadd rhadd clz popcount mad24 mul24 {mad,mul}_hi
      rotate upsample isfinite isnormal signbit select bitselect shuffle shuffle2 vec_step prefetch
      async_work_group{,_strided}_copy wait_group_events printf WATCH ASSERT]],
}

WORDS.GLSL = {
   keyword = C_KEYWORDS
      .. [[ in out inout uniform layout flat smooth noperspective discard precision
      highp mediump lowp]],
   type = "void bool int uint float {,b,i,u}vec{2,3,4} mat{2,3,4}{,x2,x3,x4} {,i,u}sampler{1D,2D,3D,Cube}",
   constant = "true false gl_{Position,PointSize,VertexID,InstanceID,FragCoord,FragDepth,FrontFacing,PointCoord}",
   builtin = C_MATH
      .. [[ mod inversesqrt reflect refract faceforward transpose inverse determinant
      texture{,Lod,Size,Grad} texelFetch dFdx dFdy fwidth {less,greater}Than{,Equal} equal notEqual]],
}

WORDS.Lua = {
   constant = "true false nil self",
   builtin = [[assert collectgarbage coroutine error getmetatable io ipairs load math next os pairs
      pcall print rawget rawset require select setmetatable string table tonumber tostring type utf8
      xpcall]],
}

---Only a line that is not indented counts, so that statements are passed over quickly.
---@param line string
---@return string?
local function declared_in_c(line)
   local head = line:find "^[%a_]" and line:gsub("__attribute__%s*%b()", ""):match "^([%w_ *]*)%("
   return head and head:match "[ *]([%a_][%w_]*) ?$" or line:match "^#%s*define%s+([%w_]+)%("
end

---@param name string
---@return kiln.Language
local function c_like(name)
   return {
      name = name,
      words = {},
      comment = "//",
      opener = "/*",
      indent = "    ",
      has_directives = true,
      library = name == "OpenCL C" and "^kernels/kiln/[^/]*$" or nil,
      declares = declared_in_c,
      ends_block = { ["}"] = true },
      open = function(line, at)
         return line:find("^/%*", at) and "comment */" or nil, at + 2
      end,
      starts_block = function(code)
         return code:find "[{([]$" ~= nil
      end,
   }
end

local LUA_OPENERS = { "[{([]$", "%f[%w_]then$", "%f[%w_]do$", "%f[%w_]else$", "%f[%w_]repeat$" }
LUA_OPENERS[#LUA_OPENERS + 1] = "%f[%w_]function[%w_.: ]*%([^()]*%)$"

---@return kiln.Language
local function lua()
   local words = {}
   for word in pairs(lua_syntax.KEYWORDS) do
      words[word] = "keyword"
   end
   return {
      name = "Lua",
      words = words,
      comment = "--",
      opener = "[",
      indent = "   ",
      library = "^stubs/",
      declares = function(line)
         return line:match "^%s*function%s+([%w_.]+)%s*%("
            or line:match "^%s*local%s+function%s+([%w_]+)"
      end,
      ends_block = { ["}"] = true, ["end"] = true, ["else"] = true, ["until"] = true },
      open = function(line, at)
         local dashes, level, after = line:match("^(%-?%-?)%[(=*)%[()", at)
         local kind = dashes == "" and "string" or dashes == "--" and "comment"
         return kind and ("%s ]%s]"):format(kind, level) or nil, after
      end,
      starts_block = function(code)
         for _, pattern in ipairs(LUA_OPENERS) do
            if code:find(pattern) then
               return true
            end
         end
         return false
      end,
   }
end

local BY_EXTENSION = { lua = "Lua", glsl = "GLSL", vert = "GLSL", frag = "GLSL", geom = "GLSL" }
local made = {}

---@param path string
---@param is_shader boolean?
---@return kiln.Language
function languages.of(path, is_shader)
   local name = is_shader and "GLSL" or BY_EXTENSION[paths.extension(path)] or "OpenCL C"
   if not made[name] then
      made[name] = name == "Lua" and lua() or c_like(name)
      made[name].annotations = {}
      for tag in pairs(name == "OpenCL C" and annotations.READERS or {}) do
         made[name].annotations[tag] = "annotation"
      end
      for kind, list in pairs(WORDS[name]) do
         add(made[name].words, kind, list)
      end
   end
   return made[name]
end

return languages
