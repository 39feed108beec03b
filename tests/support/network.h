/* A network of a test's own. */
#pragma once

/* Moves the calling thread, and the threads and programs that it starts later, into a new network namespace
 * with nothing but loopback. False, with errno set, without the privilege. */
bool gv_test_isolate_network(void);

/* Only after that: gives its loopback interface 127.0.0.2 too, for a second camera. */
bool gv_test_add_second_address(void);
