# A test links its own make_policy_model.
heddle_library(heddle_timing USES heddle_lockstep ALONE policies.cpp)
