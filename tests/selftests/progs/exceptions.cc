// SPDX-License-Identifier: GPL-2.0
/* C++ calls for uprobes to record. It fails if an exception or a destructor has gone astray. */
#include <cstdlib>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

#define PROBED __attribute__((noinline, noclone, used))

static int destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

namespace shop
{
struct Item {
	int price = 5;
};

struct Cart : Item {
	int total = 0;

	PROBED int add(int count)
	{
		Guard guard;

		if (count % 2)
			throw std::runtime_error("odd");
		return total += count * price;
	}

	PROBED int add(const char *name, long count)
	{
		return total += *name + count;
	}
};

PROBED int try_add(Cart &cart, int count)
{
	try {
		return cart.add(count);
	} catch (const std::exception &) {
		return -1;
	}
}

PROBED int idle(int seconds)
{
	return sleep(seconds);
}
}

static void *be_cancelled(void *)
{
	Guard guard;

	shop::idle(600);
	return nullptr;
}

int main()
{
	int numbers[] = { 2, 1 }, caught = 0;
	pthread_t thread;
	shop::Cart cart;

	for (int count = 1; count <= 4; count++)
		caught += shop::try_add(cart, count) < 0;
	cart.add("apple", 3);
	try {
		qsort(numbers, 2, sizeof(int), [](const void *, const void *) -> int { throw 1; });
	} catch (int) {
		caught++;
	}
	pthread_create(&thread, nullptr, be_cancelled, nullptr);
	pthread_cancel(thread);
	pthread_join(thread, nullptr);
	return caught != 3 || destroyed != 5 || cart.total != 130;
}
