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

# libclang is loaded at run time. It has no pkg-config file, and each version has its own folder.
libclang_folder = ''
foreach version : range(14, 40)
  foreach folder : ['/usr/lib/llvm-@0@/include', '/usr/lib/llvm/@0@/include']
    if import('fs').is_file(folder.format(version) / 'clang-c/Index.h')
      libclang_folder = folder.format(version)
    endif
  endforeach
endforeach
libclang = declare_dependency(
  compile_args: libclang_folder == '' ? [] : ['-idirafter', libclang_folder],
)
if not cc.has_header('clang-c/Index.h', dependencies: libclang)
  error('The headers of libclang 14 or later are missing; scripts/setup run installs them.')
endif

embedded = custom_target(
  'embedded',
  output: 'embedded.c',
  depfile: 'embedded.d',
  command: [find_program('scripts/embed'), '@OUTPUT@', '@DEPFILE@'],
)

sources = files(
  'src/bind/allocator.c',
  'src/bind/data/difference.c',
  'src/bind/data/marshal.c',
  'src/bind/data/repack.c',
  'src/bind/data/type.c',
  'src/bind/fields.c',
  'src/bind/formats/csv.c',
  'src/bind/formats/json.c',
  'src/bind/formats/mesh.c',
  'src/bind/formats/picture.c',
  'src/bind/formats/zip.c',
  'src/bind/frontend/count_tables.c',
  'src/bind/frontend/frontend.c',
  'src/bind/frontend/trace_tables.c',
  'src/bind/frontend/value_types.c',
  'src/bind/gfx/font.c',
  'src/bind/gfx/painter.c',
  'src/bind/gfx/scene.c',
  'src/bind/gfx/target.c',
  'src/bind/gfx/window.c',
  'src/bind/guard/guard.c',
  'src/bind/hooks.c',
  'src/bind/interop/surface.c',
  'src/bind/object.c',
  'src/bind/opencl/context.c',
  'src/bind/opencl/device.c',
  'src/bind/opencl/event.c',
  'src/bind/opencl/host.c',
  'src/bind/opencl/kernel.c',
  'src/bind/opencl/launch.c',
  'src/bind/opencl/memory.c',
  'src/bind/opencl/program.c',
  'src/bind/opencl/range.c',
  'src/bind/opencl/sampler.c',
  'src/bind/opencl/transfer.c',
  'src/bind/os/channel.c',
  'src/bind/os/file.c',
  'src/bind/os/lock.c',
  'src/bind/os/pipe.c',
  'src/bind/os/process.c',
  'src/bind/os/serializer.c',
  'src/bind/os/system.c',
  'src/bind/os/text.c',
  'src/bind/profile/warps.c',
  'src/bind/proxy.c',
  'src/bind/recovery/interrupt.c',
  'src/bind/recovery/recovery.c',
  'src/bind/runtime.c',
  'src/bind/terminal/line_editor.c',
  'src/bind/terminal/terminal.c',
  'src/bind/video/picture_queue.c',
  'src/data/decimal.c',
  'src/data/magnitude.c',
  'src/data/repack.c',
  'src/data/types.c',
  'src/data/unwritten.c',
  'src/frontend/accesses.c',
  'src/frontend/analysis.c',
  'src/frontend/barriers.c',
  'src/frontend/blocks.c',
  'src/frontend/builtins.c',
  'src/frontend/comments.c',
  'src/frontend/counters.c',
  'src/frontend/dependence.c',
  'src/frontend/functions.c',
  'src/frontend/instrument.c',
  'src/frontend/job.c',
  'src/frontend/libclang.c',
  'src/frontend/loops.c',
  'src/frontend/markers.c',
  'src/frontend/operations.c',
  'src/frontend/pointers.c',
  'src/frontend/products.c',
  'src/frontend/rewriter.c',
  'src/frontend/steps.c',
  'src/frontend/traces.c',
  'src/frontend/tree.c',
  'src/frontend/types.c',
  'src/frontend/values.c',
  'src/frontend/variables.c',
  'src/gfx/context.c',
  'src/gfx/desktop.c',
  'src/gfx/font.c',
  'src/gfx/gl.c',
  'src/gfx/headless.c',
  'src/gfx/identity.c',
  'src/gfx/input.c',
  'src/gfx/painter.c',
  'src/gfx/shader.c',
  'src/gfx/target.c',
  'src/gfx/texture.c',
  'src/gfx/vertices.c',
  'src/gfx/window.c',
  'src/guard/guard.c',
  'src/guard/guard_log.c',
  'src/guard/guard_pages.c',
  'src/guard/guard_zone.c',
  'src/interop/copy.c',
  'src/interop/external.c',
  'src/interop/self_test.c',
  'src/interop/semaphore.c',
  'src/interop/share.c',
  'src/interop/surface.c',
  'src/interop/vulkan_device.c',
  'src/interop/vulkan_export.c',
  'src/main.c',
  'src/opencl/context.c',
  'src/opencl/device.c',
  'src/opencl/driver.c',
  'src/opencl/host_block.c',
  'src/opencl/inflight_launches.c',
  'src/opencl/kernel.c',
  'src/opencl/launch.c',
  'src/opencl/memory.c',
  'src/opencl/opencl.c',
  'src/opencl/pocl.c',
  'src/opencl/program.c',
  'src/opencl/repeats.c',
  'src/opencl/spare_buffers.c',
  'src/opencl/status.c',
  'src/opencl/transfer.c',
  'src/os/cache_home.c',
  'src/os/channel.c',
  'src/os/clock.c',
  'src/os/error.c',
  'src/os/file.c',
  'src/os/library.c',
  'src/os/parallel.c',
  'src/os/process.c',
  'src/os/safe_format.c',
  'src/os/signals.c',
  'src/os/task.c',
  'src/os/temporary.c',
  'src/os/text.c',
  'src/profile/requests.c',
  'src/profile/warps.c',
  'src/recovery/crash.c',
  'src/recovery/crash_message.c',
  'src/recovery/restart.c',
  'src/recovery/signal_stacks.c',
  'src/recovery/watchdog.c',
  'src/terminal/ctrl_c.c',
  'src/terminal/line_editor.c',
  'src/terminal/stderr_capture.c',
  'src/terminal/stdout_capture.c',
  'src/terminal/terminal.c',
  'src/video/picture_queue.c',
)

subdir('src/formats')

# Their loops are vectorised only with these options.
vectorized = static_library(
  'vectorized',
  files(
    'src/data/difference.c',
    'src/data/numbers.c',
    'src/data/pixels.c',
    'src/formats/picture_png_writer.c',
  ),
  include_directories: 'src',
  c_args: ['-O3', '-fno-trapping-math'],
  dependencies: dependency('zlib'),
)

# `kiln capture` finds it beside the binary, or by this path from there.
layer = shared_module(
  'kiln_layer',
  files(
    'src/layer/capture.c',
    'src/layer/contents.c',
    'src/layer/conversation.c',
    'src/layer/kernels.c',
    'src/layer/layer.c',
    'src/layer/programs.c',
    'src/layer/queues.c',
    'src/layer/registry.c',
    'src/layer/replacement.c',
    'src/layer/samplers.c',
    'src/layer/stand_in.c',
    'src/layer/timing.c',
    'src/opencl/driver.c',
    'src/opencl/pocl.c',
    'src/opencl/status.c',
    'src/os/channel.c',
    'src/os/clock.c',
    'src/os/error.c',
  ),
  include_directories: 'src',
  dependencies: [dependency('dl'), dependency('threads'), opencl.partial_dependency(compile_args: true)],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete', # The application may unload its loader, and load it again.
  install: true,
  install_dir: get_option('bindir') / '../lib/kiln',
)

kiln = executable(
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
    dependency('jansson', version: '>= 2.8'),
    dependency('libedit'),
    dependency('libjpeg'),
    dependency('libpng', version: '>= 1.6'),
    dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>= 5.4', '< 5.5']),
    dependency('threads'),
    dependency('vulkan').partial_dependency(compile_args: true), # Loaded at run time.
    dependency('x11'),
    format_libraries,
    libclang,
    math,
    opencl,
  ],
  link_with: vectorized,
  link_depends: layer, # So that one target builds both.
  install: true,
)

subdir('share')
subdir('tests')
