project(
  'kiln',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.62',
  default_options: [
    'c_std=c11',
    'warning_level=2',
    'buildtype=debugoptimized',
    'b_lto=true',
  ],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKILN_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

cc = meson.get_compiler('c')
# A launch makes dozens of calls into the Lua library.
add_project_arguments(cc.get_supported_arguments('-fno-plt'), language: 'c')
math = cc.find_library('m')
opencl = dependency('OpenCL')

embedded = custom_target(
  'embedded',
  output: 'embedded.c',
  depfile: 'embedded.d',
  command: [find_program('scripts/embed'), '@OUTPUT@', '@DEPFILE@'],
)

sources = files(
  'src/base/clock.c',
  'src/base/csv.c',
  'src/base/driver_output.c',
  'src/base/error.c',
  'src/base/file.c',
  'src/base/line_editor.c',
  'src/base/picture.c',
  'src/base/picture_hdr.c',
  'src/base/picture_jpeg.c',
  'src/base/picture_png.c',
  'src/base/process.c',
  'src/base/signals.c',
  'src/base/stdout_tap.c',
  'src/base/task.c',
  'src/bind/allocator.c',
  'src/bind/context.c',
  'src/bind/csv.c',
  'src/bind/device.c',
  'src/bind/event.c',
  'src/bind/fields.c',
  'src/bind/file.c',
  'src/bind/font.c',
  'src/bind/hooks.c',
  'src/bind/host.c',
  'src/bind/interrupt.c',
  'src/bind/kernel.c',
  'src/bind/launch.c',
  'src/bind/line_editor.c',
  'src/bind/lock.c',
  'src/bind/marshal.c',
  'src/bind/memory.c',
  'src/bind/object.c',
  'src/bind/painter.c',
  'src/bind/picture.c',
  'src/bind/process.c',
  'src/bind/program.c',
  'src/bind/range.c',
  'src/bind/repack.c',
  'src/bind/runtime.c',
  'src/bind/sampler.c',
  'src/bind/surface.c',
  'src/bind/system.c',
  'src/bind/transfer.c',
  'src/bind/type.c',
  'src/bind/window.c',
  'src/compute/context.c',
  'src/compute/decimal.c',
  'src/compute/device.c',
  'src/compute/host_block.c',
  'src/compute/kernel.c',
  'src/compute/launch.c',
  'src/compute/memory.c',
  'src/compute/opencl.c',
  'src/compute/pixels.c',
  'src/compute/program.c',
  'src/compute/repack.c',
  'src/compute/transfer.c',
  'src/compute/types.c',
  'src/gfx/font.c',
  'src/gfx/gl.c',
  'src/gfx/input.c',
  'src/gfx/painter.c',
  'src/gfx/texture.c',
  'src/gfx/window.c',
  'src/interop/share.c',
  'src/interop/surface.c',
  'src/main.c',
)

executable(
  'kiln',
  sources,
  embedded,
  include_directories: 'src',
  dependencies: [
    dependency('dl'),
    dependency('epoxy'),
    dependency('fontconfig'),
    dependency('freetype2'),
    dependency('glfw3', version: '>= 3.3'),
    dependency('libedit'),
    dependency('lua5.4', 'lua-5.4', 'lua', version: ['>= 5.4', '< 5.5']),
    dependency('stb'),
    dependency('threads'),
    math,
    opencl,
  ],
)

subdir('tests')
