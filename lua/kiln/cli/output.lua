-- Where `kiln run --out` puts what is shown: one picture, a numbered sequence, or a movie.
local Movie = require "kiln.features.movie.encoder"
local errors = require "kiln.util.errors"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"
local paths = require "kiln.util.paths"
local screenshot = require "kiln.app.screenshot"
local usage = require "kiln.cli.usage"

---@class kiln.Output
---@field path string
---@field size integer[]?
---@field is_sequence boolean?
---@field movie kiln.Movie?
---@field frames integer  Added so far.
---@field saving { path: string, job: userdata }?  The last picture, while the next is made.
local Output = {}
Output.__index = Output

---@generic T
---@param path string
---@param result T?
---@param reason any
---@return T
local function check_saved(path, result, reason)
   return result or messages.stop(messages.FAILED, "cannot save %s: %s", path, reason)
end

---@param command_line kiln.CommandLine
---@return kiln.Output
function Output.open(command_line)
   local path = command_line.out --[[@as string]]
   usage.check_output("--out", path, { ".png", ".mp4", ".gif" })
   local self = setmetatable({ path = path, size = command_line.size, frames = 0 }, Output)
   if paths.extension(path) ~= "png" then
      self.movie = check_saved(path, Movie.new(path, { fps = 1 })) -- Until `choose_fps`.
      return self
   end
   local texts, digits = numbered.parse(path)
   if #digits > 1 then
      messages.stop(
         messages.WRONG_USAGE,
         "--out: %s has two numbers; write %%%% for a %% sign",
         path
      )
   elseif #digits == 0 then
      self.path = texts[1]
   else
      self.is_sequence = true
   end
   return self
end

---Call before the first frame.
---@param given number?  By the user.
---@param default number
---@return number fps
function Output:choose_fps(given, default)
   local most = paths.extension(self.path) == "gif" and Movie.MAX_GIF_FPS or math.huge
   local fps = given or math.min(default, most)
   if fps > most then
      local warning = "kiln: warning: a GIF plays at most %d frames a second, so some are left out"
      errors.warn(warning:format(most))
   end
   if self.movie then
      self.movie.fps = fps
   end
   return fps
end

---Waits for the picture that is being saved. Call it before reporting a later error.
function Output:flush()
   local saving = self.saving
   self.saving = nil
   if saving then
      check_saved(saving.path, native.picture.finish_saving(saving.job))
   end
end

---Call after each frame that is not skipped.
---@param views kiln.Views
function Output:add(views)
   local movie = self.movie
   if movie or self.is_sequence then
      local path = movie and self.path or numbered.path(self.path, self.frames)
      local bytes, width, height = screenshot.pixels(views, self.size)
      self:flush()
      check_saved(path, bytes, width)
      ---@cast bytes string
      ---@cast width integer
      ---@cast height integer
      if movie then
         local was_resized = movie.is_resized
         check_saved(path, movie:add(bytes, width, height))
         if movie.is_resized and not was_resized then
            local warning = "kiln: warning: frame %d is %d x %d, but the movie is %d x %d; "
               .. "such frames are centred, and padded or cut"
            errors.warn(warning:format(self.frames, width, height, movie.width, movie.height))
         end
      else
         local job = check_saved(path, native.picture.start_saving(bytes, width, height, 4, path))
         self.saving = { path = path, job = job }
      end
   end
   self.frames = self.frames + 1
end

---@param views kiln.Views
---@param progress kiln.Progress?
function Output:finish(views, progress)
   self:flush()
   if self.movie then
      local saved, reason
      repeat
         if progress then
            progress:update(progress.total, "encoding")
         end
         saved, reason = self.movie:finish(0.1)
      until saved ~= false
      check_saved(self.path, saved, reason)
   elseif not self.is_sequence then
      check_saved(self.path, screenshot.save(views, self.path, self.size))
   end
end

function Output:__close()
   if self.movie then
      self.movie:close()
   end
end

return Output
