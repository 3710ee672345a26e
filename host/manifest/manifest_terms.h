// A manifest's lists of terms, and its named queries.
#ifndef MANIFEST_MANIFEST_TERMS_H
#define MANIFEST_MANIFEST_TERMS_H

#include "manifest/manifest_reading.h"

// Sets the callback's terms and, from those that say how it runs, its orders, `parallel` and
// `priority`. Its kind must be set; zero stands for a named query.
bool term_list_read(Reading *reading,
                    const rh_term *terms,
                    uint32_t count,
                    uint32_t stride,
                    CallbackDecl *callback);

// Sets the plugin's queries, and notes their slots. Equal queries of one name become one.
bool queries_read(Reading *reading);

#endif
