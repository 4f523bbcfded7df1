-- The editor's colours, by kind of token or mark and by part.
local theme = require "kiln.ui.theme"

return {
   plain = theme.text,
   comment = 0x767E8CFF,
   string = 0x98C98BFF,
   number = 0xF2A566FF,
   constant = 0xF2A566FF,
   keyword = 0xC99BE8FF,
   directive = 0xE088A8FF,
   type = 0x62C4C0FF,
   builtin = theme.note,
   call = 0xE5D19AFF,
   symbol = 0xA4ABB8FF,
   annotation = 0xE088A8FF,
   argument = 0xB5A3B4FF,
   stray = theme.error,

   error = theme.error,
   warning = theme.warning,
   note = theme.note,
   value = theme.good,

   current_line = 0xFFFFFF09,
   selection = 0x31486BFF,
   idle_selection = theme.hover,
   match = 0xE5C07B38,
   bracket = 0xFFFFFF30,
}
