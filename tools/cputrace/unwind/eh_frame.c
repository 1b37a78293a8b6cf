// SPDX-License-Identifier: GPL-2.0
#include "eh_frame.h"

#include <dwarf.h>
#include <string.h>

#include "base/util.h"

/* Each FDE runs its CIE's instructions again, so a long one would take quadratic time. */
#define CIE_SIZE_MAX	1024
#define SEGMENTS_MAX	16
#define ENCODING_FORM	0x0f
#define ENCODING_BASE	0xf0

/* Bytes of the file, and their virtual address. */
struct section {
	struct reader bytes;
	uint64_t address;
};

struct code_segments {
	GElf_Phdr list[SEGMENTS_MAX];
	size_t count;
};

struct parser {
	struct eh_frame *frame;
	struct section section;
	struct code_segments code;
};

/* Only segments that the file really has, since a table's size follows theirs. */
static void find_code(struct code_segments *code, Elf *elf)
{
	GElf_Phdr segment;

	code->count = 0;
	for (int i = 0; code->count < SEGMENTS_MAX && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_filesz &&
		    segment.p_filesz < UINT32_MAX &&
		    segment.p_offset < UINT32_MAX - segment.p_filesz &&
		    elf_getdata_rawchunk(elf, segment.p_offset + segment.p_filesz - 1, 1,
					 ELF_T_BYTE))
			code->list[code->count++] = segment;
}

static bool find_position(const struct code_segments *code, uint64_t address, uint64_t size,
			  uint32_t *position)
{
	for (size_t i = 0; i < code->count; i++) {
		const GElf_Phdr *segment = &code->list[i];
		uint64_t inside = address - segment->p_vaddr;

		if (inside < segment->p_filesz && size <= segment->p_filesz - inside) {
			*position = segment->p_offset + inside;
			return true;
		}
	}
	return false;
}

bool elf_code_position(Elf *elf, uint64_t address, uint64_t size, uint32_t *position)
{
	struct code_segments code;

	find_code(&code, elf);
	return find_position(&code, address, size, position);
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
	switch (encoding & ENCODING_FORM) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(reader, 8);
	case DW_EH_PE_udata4:
		return read_fixed(reader, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)read_fixed(reader, 4);
	case DW_EH_PE_udata2:
		return read_fixed(reader, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)read_fixed(reader, 2);
	case DW_EH_PE_uleb128:
		return read_uleb(reader);
	case DW_EH_PE_sleb128:
		return read_sleb(reader);
	default:
		reader_fail(reader);
		return 0;
	}
}

/* @reader lies in @section. */
static uint64_t read_address(const struct section *section, struct reader *reader, uint8_t encoding)
{
	uint64_t here = section->address + (reader->at - section->bytes.at);
	uint64_t value = read_encoded(reader, encoding);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & ENCODING_BASE)
		reader_fail(reader);
	return value;
}

static bool load_section(struct section *section, Elf *elf, uint64_t offset, uint64_t size,
			 uint64_t address)
{
	Elf_Data *data = size && offset <= INT64_MAX ?
			 elf_getdata_rawchunk(elf, offset, size, ELF_T_BYTE) : NULL;

	if (data)
		*section = (struct section){
			{ data->d_buf, (uint8_t *)data->d_buf + size, false }, address,
		};
	return data;
}

static bool find_by_name(struct section *section, Elf *elf)
{
	Elf_Scn *candidate = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((candidate = elf_nextscn(elf, candidate)))
		if (gelf_getshdr(candidate, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", ".eh_frame"))
			return load_section(section, elf, header.sh_offset, header.sh_size,
					    header.sh_addr);
	return false;
}

/* Without section headers, .eh_frame_hdr gives the start, and a zero length ends the entries. */
static bool find_by_segment(struct section *section, Elf *elf)
{
	uint64_t address = 0;
	GElf_Phdr segment;

	for (int i = 0; !address && gelf_getphdr(elf, i, &segment); i++) {
		struct reader header;

		if (segment.p_type != PT_GNU_EH_FRAME ||
		    !load_section(section, elf, segment.p_offset, MIN(segment.p_filesz, 16),
				  segment.p_vaddr))
			continue;
		header = section->bytes;
		address = read_address(section, &header, read_fixed(&header, 4) >> 8);
		if (header.failed)
			return false;
	}
	for (int i = 0; address && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t inside = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && inside < segment.p_filesz)
			return load_section(section, elf, segment.p_offset + inside,
					    segment.p_filesz - inside, address);
	}
	return false;
}

/* @letters are the CIE's augmentation, after its "z". */
static bool read_extras(struct cie *cie, const char *letters, struct reader extras)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->encoding = read_byte(&extras);
		else if (*letters == 'P')
			read_encoded(&extras, read_byte(&extras));
		else if (*letters == 'L')
			read_byte(&extras);
		else if (*letters == 'S')
			cie->is_signal = true;
		else if (*letters != 'B' && *letters != 'G')	/* arm64's keys and memory tags */
			return false;
	}
	return !extras.failed;
}

static void add_cie(struct parser *parser, const uint8_t *place, struct reader body)
{
	uint8_t version = read_byte(&body);
	const char *letters = (const char *)body.at;
	struct eh_frame *frame = parser->frame;
	struct cie cie = { .place = place };

	while (read_byte(&body))
		;
	cie.code_factor = read_uleb(&body);
	cie.data_factor = read_sleb(&body);
	cie.return_column = version == 1 ? read_byte(&body) : read_uleb(&body);
	if (body.failed || (version != 1 && version != 3) || body.end - place > CIE_SIZE_MAX)
		return;
	cie.has_extras = *letters;
	if (cie.has_extras && *letters != 'z')
		return;
	if (cie.has_extras && !read_extras(&cie, letters + 1, read_block(&body)))
		return;
	cie.instructions = body;
	*APPEND(frame->cies, frame->nr_cies) = cie;
}

static void add_fde(struct parser *parser, const uint8_t *cie_place, struct reader body)
{
	struct eh_frame *frame = parser->frame;
	size_t index = PARTITION_POINT(i, 0, frame->nr_cies, frame->cies[i].place < cie_place);
	uint64_t address, size;
	const struct cie *cie;
	uint32_t start;

	if (index == frame->nr_cies || frame->cies[index].place != cie_place)
		return;
	cie = &frame->cies[index];
	address = read_address(&parser->section, &body, cie->encoding);
	size = read_encoded(&body, cie->encoding);
	if (cie->has_extras)
		read_block(&body);
	if (!body.failed && size && find_position(&parser->code, address, size, &start))
		*APPEND(frame->fdes, frame->nr_fdes) =
			(struct fde){ start, start + size, index, body };
}

static void read_entries(struct parser *parser)
{
	struct reader rest = parser->section.bytes;

	while (reader_has_more(&rest)) {
		const uint8_t *place = rest.at, *id_place;
		uint64_t length = read_fixed(&rest, 4), id;
		struct reader body;

		body = reader_split(&rest, length == UINT32_MAX ? read_fixed(&rest, 8) : length);
		id_place = body.at;
		id = read_fixed(&body, 4);
		if (body.failed)
			return;
		if (!id)
			add_cie(parser, place, body);
		else if (id <= (size_t)(id_place - parser->section.bytes.at))
			add_fde(parser, id_place - id, body);
	}
}

static int compare_fdes(const void *left, const void *right)
{
	const struct fde *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->instructions.at, b->instructions.at);
}

void eh_frame_read(struct eh_frame *frame, Elf *elf)
{
	const char *ident = elf_getident(elf, NULL);
	struct parser parser = { .frame = frame };
	size_t kept = 0;

	*frame = (struct eh_frame){};
	if (!ident || ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB ||
	    !(find_by_name(&parser.section, elf) || find_by_segment(&parser.section, elf)))
		return;
	find_code(&parser.code, elf);
	read_entries(&parser);
	SORT(frame->fdes, frame->nr_fdes, compare_fdes);
	for (size_t i = 0; i < frame->nr_fdes; i++)
		if (!kept || frame->fdes[i].start >= frame->fdes[kept - 1].end)
			frame->fdes[kept++] = frame->fdes[i];
	frame->nr_fdes = kept;
}

void eh_frame_release(struct eh_frame *frame)
{
	free(frame->fdes);
	free(frame->cies);
	*frame = (struct eh_frame){};
}

const struct fde *eh_frame_find(const struct eh_frame *frame, uint64_t position)
{
	size_t after = PARTITION_POINT(i, 0, frame->nr_fdes, frame->fdes[i].start <= position);

	return after && position < frame->fdes[after - 1].end ? &frame->fdes[after - 1] : NULL;
}
