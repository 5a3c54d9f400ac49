// Configurations, the compiler and the driver, for other projects: link heddle::driver.
// docs/guides/installation.md lists the names that later releases keep.
#pragma once

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "support/error.h"
