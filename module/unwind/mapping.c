// SPDX-License-Identifier: GPL-2.0
/* A hit may interrupt the very code that changes the task's mappings, so nothing here waits. */
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "mapping.h"

/* Without the lock, @vma may be changing or in use for another mapping, and its file freed. */
static int copy_mapping(const struct vm_area_struct *vma, unsigned long address,
			struct cpt_mapping *mapping)
{
	unsigned long flags = vma ? READ_ONCE(vma->vm_flags) : 0;
	const struct file *file;

	BUILD_BUG_ON(sizeof_field(struct inode, i_ino) != sizeof(mapping->inode_number));
	if (!(flags & VM_EXEC))
		return -ENOENT;
	file = READ_ONCE(vma->vm_file);
	*mapping = (struct cpt_mapping){
		.start = READ_ONCE(vma->vm_start),
		.end = READ_ONCE(vma->vm_end),
		.offset = READ_ONCE(vma->vm_pgoff) << PAGE_SHIFT,
	};
	if (file && !(flags & VM_MAYSHARE) &&
	    (get_kernel_nofault(mapping->inode, &file->f_inode) ||
	     get_kernel_nofault(mapping->inode_number, (const u64 *)&mapping->inode->i_ino)))
		return -EBUSY;
	/* The copy comes before the second look, which shows whether it is of one mapping. */
	smp_rmb();
	if (READ_ONCE(vma->vm_mm) != current->mm || READ_ONCE(vma->vm_file) != file ||
	    READ_ONCE(vma->vm_start) != mapping->start ||
	    address < mapping->start || address >= mapping->end)
		return -EBUSY;
	return 0;
}

#if CPT_VMAS_NEED_NO_LOCK

static int find_mapping(struct mm_struct *mm, unsigned long address, struct cpt_mapping *mapping)
{
	int err;

	rcu_read_lock();
	err = copy_mapping(mtree_load(&mm->mm_mt, address), address, mapping);
	rcu_read_unlock();
	return err;
}

#elif CPT_CAN_FIND_MAPPINGS

/*
 * Releasing the mmap lock wakes whoever has come to wait for it, which would deadlock in the
 * scheduler or an NMI. A reader gets the lock only while nobody waits, and nobody can begin to wait
 * without the semaphore's inner lock. Holding that throughout, the release never has to wake.
 */
static int find_mapping(struct mm_struct *mm, unsigned long address, struct cpt_mapping *mapping)
{
	struct rw_semaphore *lock = &mm->mmap_lock;
	unsigned long flags;
	int err = -EBUSY;

	if (!raw_spin_trylock_irqsave(&lock->wait_lock, flags))
		return err;
	if (down_read_trylock(lock)) {
		err = copy_mapping(vma_lookup(mm, address), address, mapping);
		up_read(lock);
	}
	raw_spin_unlock_irqrestore(&lock->wait_lock, flags);
	return err;
}

#else

static int find_mapping(struct mm_struct *mm, unsigned long address, struct cpt_mapping *mapping)
{
	return copy_mapping(NULL, address, mapping);
}

#endif

/**
 * cpt_mapping_find() - look an address up in the running task, which must have an address space
 * @address: in user space
 * @mapping: filled in on success
 *
 * Return: 0, -ENOENT unless the address is executable, or -EBUSY while mappings are being changed.
 */
int cpt_mapping_find(unsigned long address, struct cpt_mapping *mapping)
{
	return find_mapping(current->mm, address, mapping);
}
