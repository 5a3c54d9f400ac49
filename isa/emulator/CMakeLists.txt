heddle_library(heddle_emulator USES heddle_isa)
