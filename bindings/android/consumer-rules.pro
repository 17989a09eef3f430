# The native code finds these by their names.
-keepclasseswithmembernames class dev.whittle.Native { native <methods>; }
-keep class dev.whittle.WhittleException { <init>(int, byte[]); }
