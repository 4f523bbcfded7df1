---@meta _
-- The options of points, lines, meshes and volumes, and the camera. See docs/reference/api-views.md.

---A mesh file, as `kiln.load` gives it.
---@class kiln.Model
---@field positions kiln.Buffer
---@field indices kiln.Buffer?
---@field normals kiln.Buffer?
---@field uv kiln.Buffer?
---@field colors kiln.Buffer?
---@field texture kiln.Image?

---A buffer, a field of the positions' element, or `{ buffer, "field" }`.
---@alias kiln.VertexValues kiln.Memory|string|[kiln.Memory, string]

---@class kiln.SceneOptions
---@field name string?  Each name is a scene of its own.
---@field field string?  The struct field to draw.
---@field colormap "gray"|"viridis"|"inferno"|"magma"|"plasma"|"turbo"|"coolwarm"?
---@field range [number, number]|"auto"?
---@field background string|number[]?

---@class kiln.GeometryOptions: kiln.SceneOptions
---@field count integer?  Of positions, or of indices if there are any.
---@field color number[]|kiln.VertexValues?
---@field opacity number?
---@field blend "solid"|"alpha"|"add"?
---@field vertex string?  A GLSL file.
---@field fragment string?
---@field uniforms table<string, number|boolean|table>?

---@class kiln.PointsOptions: kiln.GeometryOptions
---@field size number|kiln.VertexValues?  The diameter in pixels.
---@field radius number|kiln.VertexValues?  In the scene's units.
---@field scale number?
---@field soft boolean?
---@field lit boolean?

---@class kiln.LinesOptions: kiln.GeometryOptions
---@field indices kiln.Buffer?
---@field strip boolean?
---@field width number?

---@class kiln.MeshOptions: kiln.GeometryOptions
---@field indices kiln.Buffer?
---@field normals kiln.VertexValues?
---@field uv kiln.VertexValues?
---@field texture kiln.Memory?
---@field edge "wrap"|"clamp"|"mirror"|"zero"|nil  What lies outside the texture.
---@field height number?
---@field lit boolean?
---@field wireframe boolean?

---@class kiln.VolumeOptions: kiln.SceneOptions
---@field mode "cloud"|"max"|"slices"?
---@field slices { x: number?, y: number?, z: number? }?
---@field density number?
---@field box number[][]?
---@field outline boolean?

---@class kiln.CameraPose
---@field position number[]?
---@field target number[]?
---@field yaw number?  In degrees, as are `pitch` and `fov`.
---@field pitch number?
---@field distance number?
---@field fov number?
---@field up "y"|"z"?

---@class kiln.Camera
---@field position number[]
---@field target number[]
---@field forward number[]
---@field right number[]
---@field up number[]
---@field yaw number
---@field pitch number
---@field distance number
---@field fov number
---@field focal number  1 / tan(fov / 2)
---@field moved boolean?  Since the last frame.
