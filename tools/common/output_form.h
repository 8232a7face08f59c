/* SPDX-License-Identifier: GPL-2.0 */
/* The choice between text, a page and JSON, by an option or by the name of the output. */
#ifndef SPOOR_COMMON_OUTPUT_FORM_H
#define SPOOR_COMMON_OUTPUT_FORM_H

enum output_form {
	OUTPUT_TEXT,
	OUTPUT_HTML,
	OUTPUT_JSON
};

/* Takes --html or --json. Both functions end the program if the command line makes no sense. */
void form_choose(enum output_form *form, const char *command, enum output_form chosen);

/* Follows all options. @output is the value of -o, or NULL, and @paths ends with NULL. */
void form_settle(enum output_form *form, const char *command, const char *output,
		 char *const paths[]);

#endif
