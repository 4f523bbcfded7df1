-- Colours are 0xRRGGBBAA. Lengths are in the UI's units, which are pixels at a scale of 1.
return {
   stage = 0x0B0C0EFF,
   panel = 0x1A1C20FF,
   well = 0x131417FF,
   raised = 0x282B31FF,
   hover = 0x343840FF,
   border = 0x2C2F36FF,
   shade = 0x000000A0,
   badge = 0x101114D8,
   text = 0xDADDE3FF,
   dim = 0x9298A3FF,
   faint = 0x5C626DFF,
   accent = 0xF08A3CFF,
   accent_shade = 0x5A3A22FF,
   good = 0x6BC28BFF,
   warning = 0xE5C07BFF,
   error = 0xF7736EFF,
   note = 0x74B6E8FF,
   nan = 0xFF5CFFFF,

   padding = 12,
   row = 24,
   radius = 4,
   toolbar_height = 36,
   status_height = 24,
   sidebar_width = 264,
   narrow_width = 900, -- A window below it has a more compact layout.

   ---@enum (key) kiln.FontName
   fonts = {
      body = { pattern = "sans-serif", size = 12 },
      bold = { pattern = "sans-serif:bold", size = 12 },
      small = { pattern = "sans-serif", size = 11 },
      code = { pattern = "monospace", size = 12 },
   },
}
