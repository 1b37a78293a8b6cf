// SPDX-License-Identifier: GPL-2.0
import java.io.File;

/** Three full collections, once the file "begin" exists. It then makes "ended", and waits. */
class Collect {
	public static void main(String[] arguments) throws Exception {
		System.out.println("ready");
		while (!new File("begin").exists())
			Thread.sleep(100);
		for (int i = 0; i < 3; i++)
			System.gc();
		new File("ended").createNewFile();
		Thread.sleep(Long.MAX_VALUE);
	}
}
