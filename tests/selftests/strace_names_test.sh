#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Real programs under "strace -f -y" and spoor at once. Spoor must show the paths and constants that
# strace names, and no name that is wrong.

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

if ! command -v strace >/dev/null; then
	skip_all "strace is not installed"
fi

cat >server.py <<-EOF
	import select, socket
	server = socket.create_server(("127.0.0.1", 0))
	client = socket.create_connection(server.getsockname())
	client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
	accepted, _ = server.accept()
	client.send(b"x")
	epoll = select.epoll()
	epoll.register(accepted)
	epoll.poll()
	accepted.recv(1)
EOF
cat >programs.sh <<-EOF
	mkdir -p src/sub out
	echo 'int main(void) { return 0; }' >src/a.c
	cp /etc/passwd src/sub
	ls -lR src
	tar czf a.tgz src
	tar xf a.tgz -C out
	find out -name '*.c' | xargs grep -c main | sort
	cp -a src copy
	mv copy moved
	rm -r moved
	ip -o address
	python3 -S server.py
EOF

echo 1..1
spoor record -q -o trace --subbuf-size 1M -- strace -f -y -o strace.txt sh -e programs.sh >output
spoor print trace >spoor.txt
check "97% of the calls show all that strace names, and no name is wrong" \
	strace_names.py strace.txt spoor.txt
[ "$status" != 0 ] || sed 's/^/# /' log
finish
