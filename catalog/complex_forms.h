// Which operators accept complex values, and how.

#ifndef WHITTLE_CATALOG_COMPLEX_FORMS_H_
#define WHITTLE_CATALOG_COMPLEX_FORMS_H_

#include <vector>

#include "catalog/catalog.h"
#include "catalog/dtype_flow.h"
#include "runtime/ops/support/complex_form.h"

namespace whittle::catalog {

// Every form that runtime/ops/complex_forms declares.
std::vector<const ops::ComplexForm*> AllComplexForms();

// The one that covers the operator, or null.
const ops::ComplexForm* ComplexFormOf(const Operator& op);

// The positions of the arguments that the form takes as its operands.
std::vector<int> ComplexOperands(const Operator& op,
                                 const ops::ComplexForm& form);

// The position of its ScalarType argument, or -1.
int DTypePosition(const Operator& op);

// Through a form, by itself, or because it holds values without looking at
// them.
bool TakesComplex(const Operator& op);

// Whether it may make a complex tensor even from real arguments.
bool MakesComplex(const Operator& op);

// Whether a runtime with these kernels has complex tensors.
bool HasComplex(const KernelNeeds& kernels);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_COMPLEX_FORMS_H_
