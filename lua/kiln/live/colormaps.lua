-- Colormaps as 33 evenly spaced stops, sampled from Matplotlib's. Viridis, inferno, magma and
-- plasma are by Stéfan van der Walt, Nathaniel Smith and Eric Firing, turbo is by Anton Mikhailov
-- and coolwarm by Kenneth Moreland.
local colormaps = {}

---@type table<string, string>
colormaps.STOPS = {
   gray = "000000 ffffff",
   viridis = [[
      440154 470d60 48186a 482374 472d7b 453781 424086 3e4989 3b528b 375b8d 33638d
      2f6b8e 2c728e 297a8e 26828e 23898e 21918c 1f978b 1f9f88 21a685 27ad81 31b57b
      3dbc74 4cc26c 5cc863 6ece58 81d34d 95d840 aadc32 c0df25 d5e21a eae51a fde725]],
   inferno = [[
      000004 040312 0b0724 150b37 210c4a 2f0a5b 3d0965 4a0c6b 57106e 64156e 71196e
      7d1e6d 8a226a 972766 a32c61 b0315b bc3754 c63d4d d04545 da4e3c e35933 eb6429
      f1711f f67e14 f98c0a fb9b06 fcaa0f fbba1f f9c932 f5d949 f2e865 f3f586 fcffa4]],
   magma = [[
      000004 030312 0a0822 130d34 1d1147 29115a 36106b 440f76 51127c 5d177f 6a1c81
      762181 832681 902a81 9c2e7f aa337d b73779 c23b75 cf4070 db476a e55064 ee5b5e
      f4695c f9785d fb8761 fd9668 fea571 feb47b fec287 fed194 fde0a1 fceeb0 fcfdbf]],
   plasma = [[
      0d0887 220690 310597 3f049c 4c02a1 5901a5 6600a7 7201a8 7e03a8 8a09a5 9511a1
      a01a9c aa2395 b32c8e bc3587 c43e7f cc4778 d24f71 d9586a df6263 e56b5d eb7556
      f07f4f f48948 f89441 fb9f3a fdab33 feb72d fdc328 fcd025 f9dd25 f5eb27 f0f921]],
   turbo = [[
      30123b 392a73 4040a2 4456c7 466be3 4680f6 4294ff 37a8fa 28bceb 1ccdd8 18ddc2
      1fe9af 32f298 4ef97d 6dfe62 8bff4b a4fc3c b7f735 cbed34 dde037 ecd13a f7c13a
      fdae35 fe992c fb8122 f56918 ec530f e14109 d23105 c12302 ac1701 950d01 7a0403]],
   coolwarm = [[
      3b4cc0 445acc 4e68d8 5875e1 6282ea 6c8ff1 779af7 82a6fb 8db0fe 98b9ff a3c2fe
      aec9fc b9d0f9 c3d5f4 ccd9ed d5dbe5 dddcdc e4d9d2 ebd3c6 f1cdba f4c5ad f7bca1
      f7b194 f7a688 f49a7b f18d6f ec7f63 e57058 de614d d55042 cb3e38 c0282f b40426]],
}

---@type table<string, integer[]>
local tables = {}

---@param name string
---@return integer[] # 256 opaque colours as 0xAABBGGRR, which is RGBA in memory.
function colormaps.colors(name)
   if tables[name] then
      return tables[name]
   end
   local stops, colors = {}, {}
   for hex in colormaps.STOPS[name]:gmatch "%x+" do
      stops[#stops + 1] = tonumber(hex, 16)
   end
   for level = 0, 255 do
      local position = level / 255 * (#stops - 1)
      local below = math.min(math.floor(position), #stops - 2)
      local color = 0xFF000000
      for channel = 0, 2 do
         local shift = 16 - 8 * channel
         local from, to = stops[below + 1] >> shift & 255, stops[below + 2] >> shift & 255
         color = color | math.floor(from + (to - from) * (position - below) + 0.5) << 8 * channel
      end
      colors[level + 1] = color
   end
   tables[name] = colors
   return colors
end

return colormaps
