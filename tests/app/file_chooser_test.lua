-- The file chooser, over real folders.
local Sandbox = require "support.sandbox"
local UiHarness = require "support.ui_harness"
local expect = require "support.expect"
local file_chooser = require "kiln.app.file_chooser"
local luaunit = require "luaunit"
local native = require "kiln.native"
local paths = require "kiln.util.paths"

local equal = luaunit.assertEquals
local suite = {}

local function open()
   local box = Sandbox.new()
   for _, name in ipairs { "a.cl", "a.cl.lua", "a.txt", ".b.cl", "été %d/\xFF.lua", "z/a.cl/x" } do
      box:write(name, "")
   end
   box:run { "mkfifo", "pipe.cl" }
   box:run { "ln", "-s", "nowhere", "link.cl" }
   local harness, folder = UiHarness.new(function() end), native.file.real_path(box.folder)
   harness.ui.overlay = file_chooser.overlay {
      title = "Open",
      folder = folder,
      accepts = paths.is_sketch,
      choose = function(path)
         harness.chosen = path
      end,
   }
   harness:send()
   return harness, folder
end

local function rows(harness)
   local all = table.concat(harness:texts(), "|"):gsub("|+", "|"):gsub("|$", "")
   return all:match "^Open|Esc closes|[^|]*|(.*)"
end

function suite.test_it_lists_folders_and_accepted_files_and_hidden_ones_on_request()
   local harness = open()
   equal(rows(harness), "../|z/|été %d/|a.cl|a.cl.lua")
   harness:type ".b"
   equal(rows(harness), ".b.cl")
end

function suite.test_clicks_and_keys_move_between_folders()
   local harness, folder = open()
   harness:click_on "z/"
   equal(rows(harness), "../|a.cl/")
   harness:keys "enter down down enter down"
   equal(harness.chosen, nil)
   harness:keys "enter"
   equal({ harness.chosen, harness.ui.overlay }, { folder .. "/été %d/\xFF.lua" })
end

function suite.test_a_typed_path_may_start_again_and_a_missing_folder_is_named()
   local harness, folder = open()
   harness:enter "/no such folder/a.cl"
   expect.contains(rows(harness), "Cannot list /no such folder/: No such file")
   harness:keys "ctrl+a"
   harness:enter(folder .. "/z/../a.cl")
   equal(harness.chosen, folder .. "/a.cl")
end

return suite
