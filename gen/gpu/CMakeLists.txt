heddle_library(heddle_gpu USES heddle_core)
