// SPDX-License-Identifier: GPL-2.0
#include "build_id.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	*id = (struct build_id){ .size = MIN(size, BUILD_ID_MAX) };
	memcpy(id->bytes, bytes, id->size);
}

/* Sizes are not compared: before 5.10, perf padded every id to 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_from_notes(struct build_id *id, const void *notes, size_t size)
{
	const char *bytes = notes;
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), body;

		memcpy(&note, bytes + at, sizeof(note));
		body = name + roundup((size_t)note.n_namesz, 4);
		if (body + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			build_id_set(id, bytes + body, note.n_descsz);
			return true;
		}
		at = body + roundup((size_t)note.n_descsz, 4);
	}
	return false;
}
