-- The sidebar, with sections whose heights change.
local UiHarness = require "support.ui_harness"
local luaunit = require "luaunit"
local random = require "support.random"
local sidebar = require "kiln.features.controls.sidebar"

local equal = luaunit.assertEquals
local suite = {}

local HEIGHT, EXTRA = 400, 37 -- A section's heading and margin.

-- A section of height 0 is not shown. `tops` has where each one's content was last drawn.
local function open(heights)
   local sections, tops = {}, {}
   for i in ipairs(heights) do
      local section = { title = "section " .. i }
      function section.is_shown()
         tops[i] = nil
         return heights[i] > 0
      end
      function section.draw(_, _, _, y)
         tops[i] = y
         return y + heights[i]
      end
      sections[i] = { section = section }
   end
   local session = { features = { sections = sections }, model = function() end }
   local controls = { session = session, section_heights = {} }
   local harness = UiHarness.new(function(ui)
      sidebar.draw(ui, controls, 100, 0, 200, HEIGHT)
   end)
   return harness, tops
end

local function random_height()
   return random.chance(0.3) and 0 or math.random(20, 300)
end

function suite.test_the_section_under_the_pointer_never_moves()
   random.seed(1)
   for _ = 1, 200 do
      local heights, pointed = random.list(5, random_height), math.random(5)
      heights[pointed] = 50
      local harness, tops = open(heights)
      while tops[pointed] + 20 > HEIGHT do
         harness:wheel(150, 10, -1)
      end
      local top = tops[pointed]
      harness:move(150, top + 10)
      for _ = 1, 5 do
         for i in ipairs(heights) do
            heights[i] = i == pointed and math.random(20, 300) or random_height()
         end
         for _ = 1, 3 do -- Not even for one pass.
            harness.ui:pass(800, 600, harness.draw)
            equal(tops[pointed], top)
         end
      end

      harness:wheel(150, 10, 1000)
      harness:move(0, 0)
      local y = 0
      for i, height in ipairs(heights) do
         equal(tops[i], height > 0 and y + 30 or nil)
         y = y + (height > 0 and height + EXTRA or 0)
      end
   end
end

function suite.test_a_section_that_goes_leaves_a_gap_but_one_that_is_folded_does_not()
   local heights = { 50, 50, 50 }
   local harness, tops = open(heights)
   local last = tops[3]
   harness:move(150, tops[2])
   heights[2] = 0
   harness:send()
   equal(tops[3], last)
   harness:click_on "section 1"
   equal(tops[3], 31 + 30)
end

function suite.test_the_top_comes_back_when_the_pointer_leaves()
   local heights = { 50, 0, 50 }
   local harness, tops = open(heights)
   harness:move(150, tops[3])
   heights[2] = 300
   harness:send()
   equal(tops[1], 30 - 300 - EXTRA)
   harness:move(0, 0)
   equal(tops[1], 30)
end

return suite
