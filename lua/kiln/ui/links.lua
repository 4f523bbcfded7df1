-- Messages that name a place in a file. A click on one leaves the place in `ui.jump`.
local theme = require "kiln.ui.theme"

local links = {}

---@alias kiln.FilePlace { file: string, line: integer?, column: integer?, keeps_focus: boolean? }

---@param text string  One line of a report.
---@return kiln.FilePlace?
---@return string message  What follows the place.
function links.parse(text)
   local file, line, rest = text:sub(1, 2000):match "^ *(.-%.%a%w*):(%d%d?%d?%d?%d?%d?%d?%d?)(.*)"
   if not file or not (rest == "" or rest:find "^:") or file:find "^%d* ?| " then
      return nil, ""
   end
   local column, message = rest:match "^:(%d%d?%d?%d?%d?%d?%d?%d?): ?(.*)"
   file = file:match "^called from (.*)" or file:match "; launched at (.*)" or file
   local place = { file = file, line = tonumber(line), column = tonumber(column) }
   return place, message or rest:match "^:? ?(.*)"
end

---Makes a row a link to a place in a file. Call it before the row is drawn.
---@param ui kiln.Ui
---@param place kiln.FilePlace|kiln.FindingPlace|string|nil  Or a message that may start with one.
---@param x number
---@param y number
---@param w number
---@param h number
function links.row(ui, place, x, y, w, h)
   if type(place) == "string" then
      place = ui:is_over(x, y, w, h) and links.parse(place) or nil
   end
   if place and ui:is_over(x, y, w, h) then
      local is_hot, _, was_clicked =
         ui:interact(("link %s %s"):format(place.file, place.line), x, y, w, h)
      if is_hot then
         ui.painter.rect(x, y, w, h, theme.raised, 2)
         ui.cursor = "hand"
      end
      ui.jump = was_clicked and place or ui.jump
   end
end

return links
