// SPDX-License-Identifier: GPL-2.0
/* A plugin with scopes is unloaded, and a thread that used it ends later. */
#include <dlfcn.h>

#include "check.h"
#include "kselftest_harness.h"
#include "plugin.h"

static void *find(void *plugin, const char *name)
{
	void *function = plugin ? dlsym(plugin, name) : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

static void *load_work_unload(void *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	typeof(plugin_work) *work = find(plugin, "plugin_work");

	if (work() || dlclose(plugin) || dlopen(path, RTLD_NOW | RTLD_NOLOAD))
		errx(1, "%s did not work, or is still loaded", (char *)path);
	return NULL;
}

TEST(the_shared_library_keeps_the_figures)
{
	typeof(plugin_dump) *dump_plugin;
	json_object *dump;
	int descriptors;
	char *text;

	run_thread(load_work_unload, "./plugin-shared.so");
	descriptors = count_descriptors();
	for (int i = 1; i < 20; i++)
		run_thread(load_work_unload, "./plugin-shared.so");
	EXPECT_EQ(count_descriptors(), descriptors);
	EXPECT_EQ(count_perf_pages(), 0);

	dump_plugin = find(dlopen("./plugin-shared.so", RTLD_NOW), "plugin_dump");
	text = dump_plugin();
	dump = parse_dump(text);
	EXPECT_EQ(figure_of(find_event(dump, "in the plugin"), "/count"), 20);
	json_object_put(dump);
	free(text);
}

TEST(the_static_library_leaves_no_code_to_run)
{
	int descriptors = count_descriptors();

	for (int i = 0; i < 20; i++)
		run_thread(load_work_unload, "./plugin-static.so");
	EXPECT_EQ(count_descriptors(), descriptors);
	if (!fork())
		_exit(0);
	EXPECT_EQ(wait_for_child(0), 0);
}

TEST_HARNESS_MAIN
