-- The samples that are compiled into Kiln. A sample is a script or a bare kernel that no other file
-- refers to, together with all the files that it refers to, directly or indirectly.
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local text = require "kiln.util.text"

local samples = {}

---@class kiln.Sample
---@field name string
---@field group string  The folder of samples/ that it is in, or "".
---@field summary string  From its opening comment.
---@field description string  The rest of that comment.
---@field main string  The file to run, among `files`.
---@field path string  Of that file inside Kiln, where it runs read-only.
---@field files table<string, string>  Content by path.
---@field has_window boolean  False if it says that it is for `kiln run`.

---@class kiln.SampleGroup
---@field title string
---@field summary string
---@field samples kiln.Sample[]

local GROUPS = {
   { "showpieces", "Showpieces", "Short programs to play with and take apart" },
   { "experiments", "Experiments", "Questions about speed and precision, answered on your device" },
   { "", "Basics", "Small starting points" },
}
local HAS_NAMES = { lua = true, cl = true, h = true, glsl = true, frag = true, vert = true }

---@param folder string
---@return table<string, string> # The content of each embedded file in it, by its path from there.
function samples.embedded_folder(folder)
   local contents = {}
   for _, path in ipairs(native.system.embedded_paths()) do
      if path:sub(1, #folder + 1) == folder .. "/" then
         contents[path:sub(#folder + 2)] = native.system.embedded(path)
      end
   end
   return contents
end

---@param folder string
---@param name string
---@return string
local function resolve(folder, name)
   local path, count = "/" .. paths.join(folder, name:gsub("^%./", "")), 1
   while count > 0 do
      path, count = path:gsub("/[^/]+/%.%./", "/", 1)
   end
   return path:sub(2)
end

---Finds possible file names: strings, includes and the words of annotations.
---@param content string
---@return string[]
local function names_in(content)
   local names = {}
   for name in content:gmatch "[\"'<]([%w_./-]+)%f[\"'>]" do
      names[#names + 1] = name
   end
   for annotation in content:gmatch "//%s*@%a+([^\n]*)" do
      for name in annotation:gmatch "[%w_./-]+" do
         names[#names + 1] = name
      end
   end
   for module in content:gmatch "require[%s(]*[\"']([%w_.-]+)" do
      names[#names + 1] = module:gsub("%.", "/") .. ".lua"
      names[#names + 1] = module:gsub("%.", "/") .. "/init.lua"
   end
   return names
end

---@param all table<string, string>
---@param main string
---@return table<string, string> # `main` and what it needs.
local function gather(all, main)
   local found, queue, folders = { [main] = all[main] }, { main }, { paths.folder(main) }
   for _, path in ipairs(queue) do
      local names = HAS_NAMES[paths.extension(path)] and names_in(all[path]) or {}
      for _, name in ipairs(names) do
         for _, folder in ipairs { paths.folder(path), table.unpack(folders) } do
            local named = resolve(folder, name)
            if all[named] and not found[named] then
               found[named], queue[#queue + 1] = all[named], named
            end
         end
         -- It may be a folder of includes.
         local folder = resolve(folders[1], name)
         for other in pairs(folders[folder] and {} or all) do
            if paths.folder(other) == folder and not folders[folder] then
               folders[#folders + 1], folders[folder] = folder, true
            end
         end
      end
   end
   return found
end

---@param content string
---@return string
local function summary_of(content)
   local line = content:match "^[-/][-/]+%s*([^\n]*)" or ""
   return (line:gsub("%s+kiln %l+ .*", ""):gsub("%.%s.*", ""):gsub("[.:]$", ""))
end

---@param content string
---@return string # The lines of the opening comment after the first, as one paragraph.
local function description_of(content)
   local lines = {}
   for line in content:gmatch "\n([^\n]*)" do
      local words = line:match "^%-%-(.*)" or line:match "^//(.*)"
      if not words then
         break
      end
      lines[#lines + 1] = words
   end
   return text.trim((table.concat(lines, " "):gsub("%s+", " "):gsub("`(.-)`", "“%1”")))
end

---@param all table<string, string>
---@param main string
---@return kiln.Sample
local function describe(all, main)
   local folder, contents = main:match "^.*/" or "", {}
   local found = gather(all, main)
   for path in pairs(found) do
      folder = path:sub(1, #folder) == folder and folder or ""
   end
   for path, content in pairs(found) do
      contents[path:sub(#folder + 1)] = content
   end
   local group, name = main:gsub("%.%a+$", ""):gsub("/main$", ""):match "^(.-)/?([^/]+)$"
   return {
      name = name,
      group = group,
      summary = summary_of(all[main]),
      description = description_of(all[main]),
      main = main:sub(#folder + 1),
      path = files.EMBEDDED .. "samples/" .. main,
      files = contents,
      has_window = all[main]:find "kiln live " ~= nil or not all[main]:find "kiln run ",
   }
end

---@param all table<string, string>?  Content by path, if not that of Kiln's own samples.
---@return kiln.Sample[] # In the order of their names.
function samples.list(all)
   all = all or samples.embedded_folder "samples"
   local mains, is_part, by_name = {}, {}, {}
   for path in pairs(all) do
      if paths.is_sketch(path) and not path:find "^lib/" then
         mains[#mains + 1] = path
         for part in pairs(gather(all, path)) do
            is_part[part] = is_part[part] or part ~= path
         end
      end
   end
   table.sort(mains) -- A script then wins over a kernel of the same name.
   for _, main in ipairs(mains) do
      if not is_part[main] then
         local sample = describe(all, main)
         by_name[sample.name] = sample
      end
   end
   local list = {}
   for i, name in ipairs(text.sorted_keys(by_name)) do
      list[i] = by_name[name]
   end
   return list
end

---@param list kiln.Sample[]?  If not Kiln's own.
---@return kiln.SampleGroup[] # Those that have samples.
function samples.groups(list)
   local groups = {}
   list = list or samples.list()
   for _, group in ipairs(GROUPS) do
      local members = {}
      for _, sample in ipairs(list) do
         members[#members + 1] = sample.group == group[1] and sample or nil
      end
      groups[#groups + 1] = members[1]
         and { title = group[2], summary = group[3], samples = members }
   end
   return groups
end

---@param name string
---@return string? # The JPEG file that scripts/pictures has made, if the sample shows anything.
function samples.thumbnail(name)
   return (native.system.embedded(("samples/thumbnails/%s.jpg"):format(name)))
end

---@param name string  Also with the folder or the ending, as in "samples/heat.lua".
---@return kiln.Sample?
function samples.find(name)
   name = name:lower():gsub("%.lua$", ""):gsub("%.cl$", ""):gsub("/main$", ""):gsub("^.*/", "")
   for _, sample in ipairs(samples.list()) do
      if sample.name:lower() == name then
         return sample
      end
   end
end

return samples
