import CWhittle

/// A type that a tensor's elements can have.
public protocol Element {
    /// As in the C API.
    static var dtype: Int32 { get }
}

extension UInt8: Element { public static let dtype: Int32 = 0 }
extension Int8: Element { public static let dtype: Int32 = 1 }
extension Int16: Element { public static let dtype: Int32 = 2 }
extension Int32: Element { public static let dtype: Int32 = 3 }
extension Int64: Element { public static let dtype: Int32 = 4 }
extension Float: Element { public static let dtype: Int32 = 6 }
extension Double: Element { public static let dtype: Int32 = 7 }
extension Bool: Element { public static let dtype: Int32 = 11 }

private func invalid(_ description: String) -> WhittleError {
    WhittleError(code: Int(kWhittleErrorInvalidArgument.rawValue), description: description)
}

/// An input or a result of a model: a tensor, a number, a string, None or a container of those. It may outlive its
/// model. If there was no memory to make one, the run that gets it fails.
public final class Value {
    let handle: OpaquePointer?

    init(_ handle: OpaquePointer?) { self.handle = handle }
    deinit { whittle_value_free(handle) }

    public convenience init() { self.init(whittle_none()) }
    public convenience init(_ flag: Bool) { self.init(whittle_bool(flag)) }
    public convenience init(_ number: Int) { self.init(whittle_int(Int64(number))) }
    public convenience init(_ number: Double) { self.init(whittle_float(number)) }
    public convenience init(_ text: String) { self.init(whittle_string(text)) }
    public convenience init(list items: [Value]) { self.init(kWhittleKindList, items) }
    public convenience init(tuple items: [Value]) { self.init(kWhittleKindTuple, items) }
    public convenience init(dict entries: [(Value, Value)]) {
        self.init(kWhittleKindDict, entries.flatMap { [$0.0, $0.1] })
    }

    private convenience init(_ kind: WhittleKind, _ items: [Value]) {
        self.init(
            withExtendedLifetime(items) { whittle_container(Int32(kind.rawValue), items.map(\.handle), items.count) })
    }

    /// A tensor with a copy of the elements, which are in row-major order.
    public convenience init<T: Element>(_ elements: [T], shape: [Int]) throws {
        guard shape.allSatisfy({ $0 >= 0 }), shape.reduce(1, { $0 * Double($1) }) == Double(elements.count) else {
            throw invalid("the shape \(shape) does not have \(elements.count) elements")
        }
        let made = elements.withUnsafeBytes {
            whittle_tensor(T.dtype, $0.baseAddress, shape.map(Int64.init), Int32(shape.count))
        }
        guard made != nil else { throw invalid("the shape \(shape) has too many dimensions, or memory ran out") }
        self.init(made)
    }

    // Each of these is nil for a value of another kind.
    public var bool: Bool? { isOf(kWhittleKindBool) ? whittle_value_as_bool(handle) : nil }
    public var int: Int? { isOf(kWhittleKindInt) ? Int(exactly: whittle_value_as_int(handle)) : nil }
    public var double: Double? { isOf(kWhittleKindFloat) ? whittle_value_as_float(handle) : nil }
    public var string: String? {
        withExtendedLifetime(self) { isOf(kWhittleKindString) ? String(cString: whittle_value_as_string(handle)) : nil }
    }
    public var shape: [Int]? {
        guard isOf(kWhittleKindTensor) else { return nil }
        let sizes = UnsafeBufferPointer(start: whittle_value_shape(handle), count: Int(whittle_value_rank(handle)))
        return withExtendedLifetime(self) { sizes.map { Int($0) } }
    }

    /// The items of a list or a tuple, or a dict's values in order.
    public var items: [Value] { (0..<whittle_value_size(handle)).map { Value(whittle_value_item(handle, $0)) } }
    /// A dict's keys in order.
    public var keys: [Value] {
        isOf(kWhittleKindDict) ? (0..<whittle_value_size(handle)).map { Value(whittle_value_key(handle, $0)) } : []
    }

    /// A copy of a tensor's elements.
    public func elements<T: Element>(_ type: T.Type = T.self) throws -> [T] {
        try withElements(type) { Array($0) }
    }

    /// Reads a tensor's elements without a copy.
    public func withElements<T: Element, Result>(
        _ type: T.Type, _ body: (UnsafeBufferPointer<T>) throws -> Result
    ) throws -> Result {
        let count = try elementCount(type)
        let start = whittle_value_data(handle)?.assumingMemoryBound(to: type)
        return try withExtendedLifetime(self) { try body(UnsafeBufferPointer(start: start, count: count)) }
    }

    /// Fills an input again, without allocating.
    public func withMutableElements<T: Element, Result>(
        _ type: T.Type, _ body: (UnsafeMutableBufferPointer<T>) throws -> Result
    ) throws -> Result {
        let count = try elementCount(type)
        let start = whittle_value_mutable_data(handle)?.assumingMemoryBound(to: type)
        guard start != nil || count == 0 else {
            throw invalid("the tensor lies in the model's file, and cannot be written")
        }
        return try withExtendedLifetime(self) { try body(UnsafeMutableBufferPointer(start: start, count: count)) }
    }

    private func isOf(_ kind: WhittleKind) -> Bool { whittle_value_kind(handle) == Int32(kind.rawValue) }

    private func elementCount<T: Element>(_ type: T.Type) throws -> Int {
        guard isOf(kWhittleKindTensor), whittle_value_dtype(handle) == T.dtype else {
            throw invalid("the value is no tensor of \(type)")
        }
        return Int(whittle_value_element_count(handle))
    }
}
