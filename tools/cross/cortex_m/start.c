// Starts a program on one of qemu's MPS boards. Its arguments, standard streams
// and exit code are qemu's, through semihosting. A real board has its vendor's
// start-up code in place of this.

#include <semihost.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv);

extern char board_stack_top[], board_data[], board_data_end[],
    board_data_source[], board_bss[], board_bss_end[], board_tls_source[],
    board_tls_source_end[];

// The thread pointer is two words before the thread's data.
extern char board_thread_block[];
__attribute__((naked)) void __aeabi_read_tp(void) {
  __asm__("ldr r0, =board_thread_block\nbx lr");
}

// The mode in which the console is opened says which stream it is.
static int input_file, output_file, error_file;
static int OpenConsole(int mode) { return sys_semihost_open(":tt", mode); }

static char pending[128];
static size_t pending_size;

static int Flush(FILE* stream) {
  const size_t size = pending_size;
  pending_size = 0;
  return write(output_file, pending, size) == (ssize_t)size ? 0 : EOF;
}

static int PutOutput(char c, FILE* stream) {
  pending[pending_size++] = c;
  return pending_size == sizeof(pending) ? Flush(stream) : 0;
}

static int PutError(char c, FILE* stream) {
  return write(error_file, &c, 1) == 1 ? 0 : EOF;
}

static int Get(FILE* stream) {
  static unsigned char bytes[128];
  static ssize_t next, size;
  if (next >= size) next = 0, size = read(input_file, bytes, sizeof(bytes));
  return size > 0 ? bytes[next++] : _FDEV_EOF;
}

static FILE input = FDEV_SETUP_STREAM(NULL, Get, NULL, _FDEV_SETUP_READ);
static FILE output =
    FDEV_SETUP_STREAM(PutOutput, NULL, Flush, _FDEV_SETUP_WRITE);
static FILE errors = FDEV_SETUP_STREAM(PutError, NULL, NULL, _FDEV_SETUP_WRITE);
FILE* const stdin = &input;
FILE* const stdout = &output;
FILE* const stderr = &errors;

void _exit(int code) {
  if (pending_size > 0) Flush(stdout);
  sys_semihost_exit_extended(code);
}

static void Fault(void) {
  sys_semihost_write0("the CPU faulted\n");
  _exit(128);
}

// The run script puts a tab between arguments, so that they may hold spaces.
__attribute__((noinline)) static int CallMain(void) {
  enum { kMostArguments = 32 };
  char line[4096];
  char* arguments[kMostArguments + 1] = {NULL};
  int count = 0;
  if (sys_semihost_get_cmdline(line, sizeof(line)) != 0) Fault();
  for (char* rest = line; rest != NULL && count < kMostArguments;) {
    arguments[count++] = rest;
    rest = strchr(rest, '\t');
    if (rest != NULL) *rest++ = '\0';
  }
  return main(count, arguments);
}

// CPACR turns the floating-point and vector unit on, which any compiled code
// may use.
__attribute__((naked)) void Reset(void) {
  __asm__(
      "ldr r0, =0xE000ED88\nmov r1, #0xF00000\nstr r1, [r0]\ndsb\nisb\n"
      "b Start");
}

__attribute__((used)) static void Start(void) {
  memcpy(board_data, board_data_source, board_data_end - board_data);
  memset(board_bss, 0, board_bss_end - board_bss);
  memcpy(board_thread_block + 8, board_tls_source,
         board_tls_source_end - board_tls_source);
  input_file = OpenConsole(SH_OPEN_R);
  output_file = OpenConsole(SH_OPEN_W);
  error_file = OpenConsole(SH_OPEN_A);
  exit(CallMain());
}

// The other faults are switched off, and so become the hard fault.
__attribute__((used, section(".vectors"))) static const struct {
  void* stack;
  void (*handlers[3])(void);
} kVectors = {board_stack_top, {Reset, Fault, Fault}};
