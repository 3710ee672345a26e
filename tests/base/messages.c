#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "support/scratch.h"

static void record(void *user, rh_log_level level, const char *message)
{
    (void)level;
    text_add(user, message);
}

Test(log, users_text_cannot_move_the_cursor_or_forge_a_line)
{
    Text text = {0};
    Log log = {record, &text};
    log_info(&log, "mana: %s", "é\x1b[2J\xff\xc2\x9b\nmotion: reloaded");
    cr_assert_str_eq(text.bytes, "mana: é\\x1b[2J\\xff\\xc2\\x9b\n  motion: reloaded");
    text_free(&text);
}

Test(text, rejects_overlong_surrogate_and_cut_characters)
{
    cr_assert(utf8_is_valid("a\xf0\x9f\x90\x84", 5));
    cr_assert_not(utf8_is_valid("\xc0\xaf", 2));
    cr_assert_not(utf8_is_valid("\xed\xa0\x80", 3));
    cr_assert_not(utf8_is_valid("\xf0\x9f\x90", 3));
}

Test(diag, a_long_message_is_cut_visibly)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_LIMIT, "%5000d", 1);
    diag_prefix(&diag, "file: ");
    cr_assert_eq(strncmp(diag.message, "file: ", 6), 0);
    cr_assert_str_eq(diag.message + DIAG_MESSAGE_SIZE - 4, "...");
}

static const char *nearest_to(const char *typed)
{
    Nearest nearest = {.typed = typed};
    nearest_offer(&nearest, "motion:position");
    nearest_offer(&nearest, "mana:mana");
    return nearest.best ? nearest.best : "";
}

Test(nearest, suggests_only_what_is_near)
{
    cr_assert_str_eq(nearest_to("motion:positoin"), "motion:position");
    cr_assert_str_eq(nearest_to("Position"), "motion:position");
    cr_assert_str_eq(nearest_to("combat:health"), "");
}
