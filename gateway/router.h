/* From h2o to a handler: limits, the route, and the checks that the route asks for. */
#pragma once

#include "base/loop.h"

/* Sets up h2o to give every request to the routes of one port. */
void router_configure(h2o_globalconf_t *config, bool is_admin);
