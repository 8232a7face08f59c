/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of spoor. Each gets its own name as argv[0] and returns the exit status. */
#ifndef SPOOR_CMD_COMMANDS_H
#define SPOOR_CMD_COMMANDS_H

int cmd_list(int argc, char **argv);
int cmd_mark(int argc, char **argv);
int cmd_receive(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_repair(int argc, char **argv);
int cmd_snapshot(int argc, char **argv);
int cmd_status(int argc, char **argv);

#endif
