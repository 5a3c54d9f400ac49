heddle_add_subfolders()

# A unit's code runs once, straight through; optimising it would only slow the build.
foreach(units core scheduler memory gpu)
  target_compile_options(heddle_${units} PRIVATE -O0)
endforeach()
