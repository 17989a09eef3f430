// The main functions of the programs that the rules run. From source each is a
// binary of its own, which rule_tool() of tools/build/cc.bzl defines. In a
// release the `whittle` command has them all.

#ifndef WHITTLE_UTIL_RULE_TOOLS_H_
#define WHITTLE_UTIL_RULE_TOOLS_H_

namespace whittle::rule_tools {

int AotModelCompiler(int argc, char** argv);
int CheckCompiled(int argc, char** argv);
int CheckRunner(int argc, char** argv);
int Converter(int argc, char** argv);
int GenerateTable(int argc, char** argv);
int ModelTracer(int argc, char** argv);
int Optimizer(int argc, char** argv);
int PrintFullTable(int argc, char** argv);
int SizerTool(int argc, char** argv);

}  // namespace whittle::rule_tools

#endif  // WHITTLE_UTIL_RULE_TOOLS_H_
