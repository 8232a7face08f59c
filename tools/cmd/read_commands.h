/* SPDX-License-Identifier: GPL-2.0 */
/* Each is given its own name as argv[0], and returns the exit status. */
#ifndef SPOOR_CMD_READ_COMMANDS_H
#define SPOOR_CMD_READ_COMMANDS_H

int print_main(int argc, char **argv);
int report_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int export_main(int argc, char **argv);
int recover_main(int argc, char **argv);
int watch_main(int argc, char **argv);
int top_main(int argc, char **argv);

#endif
