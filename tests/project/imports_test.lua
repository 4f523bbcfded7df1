-- Imports run one way; docs/architecture.md gives the layers.
local luaunit = require "luaunit"

local suite = {}

-- "init" is the module `kiln` itself.
local LUA_LAYERS = {
   cli = "cli features app ui init sketch compiler formats cl util native",
   features = "features cli app ui sketch capture algo formats compiler cl util native init",
   app = "app ui sketch compiler cl util native",
   init = "features sketch capture formats cl util native",
   sketch = "sketch init formats compiler cl util native",
   capture = "capture formats compiler cl util native",
   algo = "algo init compiler cl util native",
   formats = "formats cl util native",
   compiler = "compiler cl util native",
   cl = "cl compiler formats util native",
   ui = "ui util",
   util = "util native",
}

local function sources(command)
   local pipe <close> = assert(io.popen(command))
   local contents = {}
   for path in pipe:lines() do
      local file <close> = assert(io.open(path))
      contents[path] = file:read "a"
   end
   luaunit.assertNotNil(next(contents))
   return contents
end

local function allows(list, layer)
   return (" " .. list .. " "):find(" " .. layer .. " ", 1, true) ~= nil
end

-- What each module requires, at its top or when it is first needed.
local imports = {}
for path, code in pairs(sources "find lua/kiln -name '*.lua'") do
   local list = {}
   for module in code:gmatch '[^\']require[ (]"(kiln[^"]*)"' do
      list[#list + 1] = module
   end
   imports[path:match("^lua/(.*)%.lua$"):gsub("/init$", ""):gsub("/", ".")] = list
end

local function layer_of(module)
   return module:match "^kiln%.(%a+)" or "init"
end

function suite.test_lua_layers()
   for module, list in pairs(imports) do
      for _, import in ipairs(list) do
         local is_allowed = allows(LUA_LAYERS[layer_of(module)], layer_of(import))
         assert(is_allowed, module .. " requires " .. import)
      end
   end
end

function suite.test_lua_has_no_cycles()
   local chain, depth_of, is_done = {}, {}, {}
   local function visit(module)
      if depth_of[module] then
         error(table.concat(chain, " -> ", depth_of[module]) .. " -> " .. module)
      elseif not is_done[module] then
         table.insert(chain, module)
         depth_of[module] = #chain
         for _, import in ipairs(imports[module] or {}) do
            visit(import)
         end
         depth_of[table.remove(chain)], is_done[module] = nil, true
      end
   end
   for module in pairs(imports) do
      visit(module)
   end
end

function suite.test_no_module_assigns_into_another()
   for path, code in pairs(sources "find lua/kiln -name '*.lua'") do
      local is_foreign = { _G = true, coroutine = true, debug = true, io = true, os = true }
      for name in code:gmatch 'local ([%w_]+) = require "' do
         is_foreign[name] = true
      end
      for line in code:gmatch "[^\n]+" do
         local targets = line:match "^%s*function ([%w_]+[.:])"
            or line:match "^%s*([%w_.,%[%] ]-) =%f[^=]"
            or ""
         for name in (", " .. targets):gmatch ", ([%w_]+)[.:%[]" do
            assert(not is_foreign[name], path .. " assigns into a module: " .. line)
         end
         assert(not line:find "^%s*require%b()[%w_.]+ =", path .. ": " .. line)
      end
   end
end

function suite.test_only_the_reloader_touches_its_fields()
   for path, code in pairs(sources "find lua/kiln -name '*.lua'") do
      luaunit.assertNil(code:match "reloader%.[%w_]+", path)
   end
end

-- The tests have it as an independent parser, but users need not.
function suite.test_kiln_does_not_use_dkjson()
   for path, code in pairs(sources "find lua/kiln -name '*.lua'") do
      luaunit.assertNil(code:match 'require[ (]"dkjson"', path)
   end
end

function suite.test_samples_use_only_public_modules()
   for path, code in pairs(sources "find samples -name '*.lua'") do
      for module in code:gmatch 'require[ (]"(kiln%.[^"]*)"' do
         luaunit.assertEquals(module, "kiln.algo", path)
      end
   end
end

return suite
