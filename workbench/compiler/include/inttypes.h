// Stands in for the host's header.
#pragma once
#include <stdint.h>
