// The file that a script names in option `header`, which need have no include guard.
#pragma once

#ifdef KILN_HEADER
#include KILN_HEADER
#endif
