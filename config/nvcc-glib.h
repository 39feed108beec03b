/* Included first by CUDA 11 and 12, which make __noinline__ a macro where GLib tests it as an attribute. */
#pragma once

#pragma push_macro("__noinline__")
#undef __noinline__
#include <glib.h>
#pragma pop_macro("__noinline__")
