heddle_library(heddle_isa USES heddle_support)
heddle_add_subfolders()
