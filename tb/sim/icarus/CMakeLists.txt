heddle_library(heddle_icarus USES heddle_model)
