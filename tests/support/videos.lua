-- Videos whose frames show their own numbers, as eight black or white bars that survive any codec.
local luaunit = require "luaunit"

local videos = {}

videos.BARS = "format=gray,geq='255*mod(floor(N/pow(2,floor(X/16))),2)'"

-- Starts a script, and defines `number(image)`.
videos.PRELUDE = [[
local kiln = require "kiln"
local function number(image)
   local sum = 0
   for bit = 0, 7 do
      sum = sum | (image:get(16 * bit + 8, 8)[2] > 127 and 1 << bit or 0)
   end
   return sum
end
]]

-- `words` is split at spaces.
function videos.ffmpeg(box, words, output)
   local command = {}
   for word in ("ffmpeg -v error -y " .. words):gmatch "%S+" do
      command[#command + 1] = word
   end
   command[#command + 1] = "file:" .. output
   local result = box:run(command)
   luaunit.assertEquals(result.status, 0, result.stderr)
end

-- `options` follow the filters, so they may start with a comma and more of those.
function videos.make(box, name, frames, rate, options)
   local words = "-f lavfi -i color=s=128x16:r=%s -frames:v %d -vf %s%s"
   videos.ffmpeg(box, words:format(rate, frames, videos.BARS, options or " -pix_fmt yuv420p"), name)
end

return videos
