# These libraries are loaded at run time, by the names of the versions whose headers are here.
format_libraries = []
foreach library : [
  ['ASSIMP', dependency('assimp', version: '>= 5.0'), 'libassimp.so'],
  ['AVCODEC', dependency('libavcodec'), 'libavcodec.so'],
  ['OPENEXR', dependency('OpenEXR', version: '>= 3.1'), 'libOpenEXRCore.so'],
  ['TIFF', dependency('libtiff-4'), 'libtiff.so'],
  ['WEBP', dependency('libwebp'), 'libwebp.so'],
  ['ZIP', dependency('libzip'), 'libzip.so'],
]
  path = run_command(cc.cmd_array(), '-print-file-name=' + library[2], check: true).stdout().strip()
  headers = run_command('objdump', '-p', path, check: true).stdout()
  format_libraries += declare_dependency(
    dependencies: library[1].partial_dependency(compile_args: true),
    compile_args: '-DKILN_@0@="@1@"'.format(library[0], headers.split('SONAME')[1].split()[0]),
  )
endforeach

sources += files(
  'csv.c',
  'csv_sample.c',
  'csv_table.c',
  'mesh.c',
  'mesh_files.c',
  'package.c',
  'picture.c',
  'picture_avcodec.c',
  'picture_exr.c',
  'picture_hdr.c',
  'picture_jpeg.c',
  'picture_output.c',
  'picture_png.c',
  'picture_pnm.c',
  'picture_strips.c',
  'picture_tiff.c',
  'picture_webp.c',
  'zip.c',
)
