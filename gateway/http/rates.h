/*
 * --rate-limit. A whole crowd may share an address, so a buyer who is known counts by who they are,
 * and an address only for what is costly without a buyer, or fails to name one.
 */
#pragma once

#include "http/request.h"

/* Before any thread starts. */
void rates_init(void);

/* These count the request, and return false having answered. */
bool rates_admit_buyer(Request *request);
bool rates_admit_address(Request *request);

/* Whether the last of those would refuse. Counts nothing. */
bool rates_address_is_spent(const Request *request);
