---@meta _
-- The parts of `kiln.native` that draw off the screen and in 3D. They need an OpenGL context.

---@class kiln.Target: userdata

---@class kiln.TargetRequest
---@field width integer
---@field height integer
---@field has_depth boolean?
---@field is_float boolean?
---@field samples integer?

---@class kiln.native.target
---@field create fun(request: kiln.TargetRequest): kiln.Target?, string?
---@field from_picture fun(file: string): kiln.Target?, string?  From the bytes of a PNG or JPEG file.
---@field begin fun(target: kiln.Target)  Drawing goes to it until `finish`.
---@field finish fun(target: kiln.Target)
---@field make_mipmaps fun(target: kiln.Target): true?, string?
---@field read fun(target: kiln.Target): string?, string?  RGBA, top row first.

---@class kiln.Shader: userdata
---@class kiln.Voxels: userdata

---@class kiln.UniformType
---@field scalar "f"|"i"|"u"|"s"  The last is a sampler.
---@field numbers integer  In all; 0 if it cannot be set.
---@field is_array boolean

---Four numbers for every vertex, or where each vertex has its own.
---@alias kiln.Attribute number[]|{ offset: integer, lanes: integer }

---See `Draw` in src/gfx/shader.h. Offsets are in bytes.
---@class kiln.DrawCall
---@field primitive "triangles"|"lines"|"points"|nil
---@field count integer
---@field position kiln.Attribute?
---@field color kiln.Attribute?
---@field normal kiln.Attribute?
---@field uv kiln.Attribute?
---@field size kiln.Attribute?
---@field index_offset integer?
---@field edge "clamp"|"wrap"|"mirror"|"zero"|nil
---@field has_mipmaps boolean?
---@field blend "none"|"alpha"|"over"|"add"|nil
---@field tests_depth boolean?
---@field writes_depth boolean?
---@field writes_alpha boolean?
---@field is_wireframe boolean?
---@field line_width number?
---@field point_size number?

---@class kiln.native.scene
---@field create_shader fun(vertex: string, fragment: string): kiln.Shader?, string, string  Or a log and stage.
---@field list_uniforms fun(shader: kiln.Shader): table<string, kiln.UniformType>
---@field set_uniforms fun(shader: kiln.Shader, values: table<string, number|number[]>)
---@field draw fun(shader: kiln.Shader, call: kiln.DrawCall, vertices: any, picture: any, behind: any): true?, string?
---@field clear fun(red: number, green: number, blue: number, alpha: number)
---@field measure fun(vertices: kiln.Surface, count: integer): number?, ...  Radius, least xyz, greatest xyz.
---@field pick fun(vertices: kiln.Surface, count: integer, pick: table): integer?, number  See gfx/vertices.h.
---@field create_voxels fun(width: integer, height: integer, depth: integer): kiln.Voxels?, string?
---@field fill_voxels fun(voxels: kiln.Voxels, from: kiln.Surface): boolean?, string?

---@class kiln.native
---@field scene kiln.native.scene
---@field target kiln.native.target
