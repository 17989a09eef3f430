import CWhittle

/// A model could not be loaded or run.
public struct WhittleError: Error, CustomStringConvertible {
    /// One of the error codes of the C++ API, such as 2 for a damaged file.
    public let code: Int
    /// It names the cause and the remedy.
    public let description: String
}

/// Calls a function of the C API, and throws the error that it stores.
private func checked<Result>(_ call: (UnsafeMutablePointer<UnsafePointer<CChar>?>) -> Result) throws -> Result {
    var error: UnsafePointer<CChar>?
    let result = call(&error)
    guard let text = error else { return result }
    defer { whittle_error_free(text) }
    throw WhittleError(code: Int(whittle_error_code(text)), description: String(cString: text))
}

/// A loaded model. One thread at a time may use it.
public final class Model {
    private var model: OpaquePointer?
    private var threads: OpaquePointer?
    private var context: OpaquePointer?

    /// Maps the file, which must not change while the model or its results are in use. Large layers are shared
    /// between `threads`.
    public init(path: String, threads count: Int = 1) throws {
        model = try checked { whittle_model_load(whittle_package_runtime(), path, nil, $0) }
        threads = count > 1 ? whittle_threads_new(Int32(clamping: count)) : nil
        context = try checked { whittle_context_new(model, nil, 0, threads, $0) }
    }

    deinit {
        whittle_context_free(context)
        whittle_threads_free(threads)
        whittle_model_free(model)
    }

    public func forward(_ inputs: Value...) throws -> Value {
        try run("forward", inputs)
    }

    public func run(_ method: String, _ inputs: [Value]) throws -> Value {
        try withExtendedLifetime(inputs) {
            let handles = inputs.map(\.handle)
            return Value(try checked { whittle_context_run(context, method, handles, handles.count, $0) })
        }
    }

    /// Gives a model with state the attributes that are in the file again.
    public func reset() throws {
        _ = try checked { whittle_context_reset(context, $0) }
    }

    /// A copy of one of the extra files that the model was saved with.
    public func extraFile(_ name: String) throws -> [UInt8] {
        try Value(checked { whittle_model_extra_file(model, name, $0) }).elements()
    }
}
