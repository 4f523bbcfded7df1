-- What the editing keys do to one line, which is held as the text before and after the caret.
local line_edits = {}

-- A script's text need not be UTF-8, so any byte may start a character.
local LAST, FIRST = ".[\x80-\xBF]*$", "^.[\x80-\xBF]*"
local FIRST_WORD = "^[^%w_\x80-\xFF]*[%w_\x80-\xFF]*"

---@param before string
---@return string
local function last_character(before)
   return before:match(LAST, -4) or before:sub(-1)
end

---@param before string
---@return string
local function last_word(before)
   return before:reverse():match(FIRST_WORD):reverse()
end

---@param text string
---@return string
local function all(text)
   return text
end

---@alias kiln.LineEdit fun(before: string, after: string): string, string

---@param pick fun(before: string): string
---@param deletes boolean?
---@return kiln.LineEdit
local function backward(pick, deletes)
   return function(before, after)
      local passed = pick(before)
      return before:sub(1, #before - #passed), deletes and after or passed .. after
   end
end

---@param pattern string
---@param deletes boolean?
---@return kiln.LineEdit
local function forward(pattern, deletes)
   return function(before, after)
      local passed = after:match(pattern) or ""
      return deletes and before or before .. passed, after:sub(#passed + 1)
   end
end

---@type table<string, kiln.LineEdit>
local BY_CHORD = {
   left = backward(last_character),
   right = forward(FIRST),
   backspace = backward(last_character, true),
   delete = forward(FIRST, true),
   home = backward(all),
   ["end"] = forward ".*",
   ["ctrl+left"] = backward(last_word),
   ["ctrl+right"] = forward(FIRST_WORD),
   ["ctrl+backspace"] = backward(last_word, true),
   ["ctrl+delete"] = forward(FIRST_WORD, true),
   delete_to_start = backward(all, true),
   delete_to_end = forward(".*", true),
}

---@param chord string  Such as "left" or "ctrl+left".
---@return kiln.LineEdit?
function line_edits.find(chord)
   return BY_CHORD[chord] or BY_CHORD[chord:match "^ctrl%+(.*)"]
end

---@param key kiln.InputEvent
---@return string
function line_edits.chord(key)
   return (key.ctrl and "ctrl+" or "") .. key.name
end

return line_edits
