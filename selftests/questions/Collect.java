// SPDX-License-Identifier: GPL-2.0
/* Three full collections, for javagc. */
class Collect {
	public static void main(String[] arguments) {
		for (int i = 0; i < 3; i++)
			System.gc();
	}
}
