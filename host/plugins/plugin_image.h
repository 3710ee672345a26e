// Opens and closes a plugin's image, with its constructors and destructors under the guard.
#ifndef PLUGINS_PLUGIN_IMAGE_H
#define PLUGINS_PLUGIN_IMAGE_H

#include "image/image.h"
#include "schedule/schedule.h"

Image *plugin_image_open(Schedule *schedule, Build *build, Diag *diag);

// Ends the image's module too, which may be NULL and must not be wired.
void plugin_image_close(Schedule *schedule, Image *image, Module *module, bool host_ends);

#endif
