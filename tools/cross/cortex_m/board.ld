/* A program for one of qemu's MPS boards. The toolchain fills in the addresses. */

MEMORY {
  vectors : ORIGIN = 0, LENGTH = 64
  flash : @FLASH@
  ram : @RAM@
}

ENTRY(Reset)

/* The stack is at the bottom of the RAM, so that it faults when it overflows. */
board_stack_top = ORIGIN(ram) + 256K;
__heap_end = ORIGIN(ram) + LENGTH(ram);

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } >vectors
  .text : { *(.text .text.*) } >flash
  .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got) } >flash
  .whittle.weights : { *(.whittle.weights) } >flash

  /* The C library keeps errno in thread-local storage, of which these are the pattern. */
  .tdata : ALIGN(8) { *(.tdata .tdata.*) } >flash
  .tbss : { *(.tbss .tbss.*) } >flash
  board_tls_source = ADDR(.tdata);
  board_tls_source_end = ADDR(.tdata) + SIZEOF(.tdata);

  .data board_stack_top : {
    board_data = .;
    *(.data .data.*)
    board_data_end = .;
  } >ram AT>flash
  board_data_source = LOADADDR(.data);
  .bss (NOLOAD) : {
    board_bss = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    board_thread_block = .;
    . += 16 + SIZEOF(.tdata) + SIZEOF(.tbss);
    . = ALIGN(8);
    board_bss_end = .;
  } >ram AT>ram
  __heap_start = board_bss_end;

  .init_array : { KEEP(*(.init_array .init_array.*)) } >flash
  ASSERT(SIZEOF(.init_array) == 0, "start.c runs no static constructors")

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
