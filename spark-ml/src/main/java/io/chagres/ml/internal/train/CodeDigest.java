package io.chagres.ml.internal.train;

import io.chagres.tensor.nn.Loss;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.AccessFlag;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a user's loss and layers: it hashes what the loss captures, and the class file of everything that they can
 * run. That proves two runs the same only if the code depends on nothing else. So it follows every call, and gives up at a
 * static field or at a part of the JDK that can read the outside world.
 */
final class CodeDigest {
    /** Classes whose methods and constants depend on their arguments alone. */
    private static final Pattern PURE =
            Pattern.compile("io\\.chagres\\.(tensor(\\.nn|\\.linalg)?\\.[^.]+|memory\\.Scope.*)"
                    + "|java\\.lang\\.(Object|Record|Enum|Iterable|Number|Math|StrictMath|String|StringBuilder|Double|Float|Long"
                    + "|Integer|Short|Byte|Boolean|Character|Throwable|\\w+Exception|\\w+Error)"
                    + "|java\\.util\\.(Objects|Arrays|Iterator|Collection|List|ArrayList|Set|Map|HashMap|Map\\$Entry|Optional"
                    + "|random\\.RandomGenerator|(function|stream)\\.\\w+)");

    /** The exceptions among their methods. */
    private static final Pattern IMPURE = Pattern.compile("java\\.lang\\.(\\w*Math\\.random"
            + "|(Integer|Long|Boolean)\\.get\\w+)|io\\.chagres\\.tensor\\.nn\\.(Layers\\.parse|Model\\.load)");

    private static final Pattern LAYER_NAME = Pattern.compile("[\\p{javaJavaIdentifierPart}.]+(?=\\()");

    /** The message says what the code does that makes it so. */
    static final class UnprovableException extends Exception {
        private static final long serialVersionUID = 1L;

        UnprovableException(String why) {
            super(why);
        }
    }

    private final MessageDigest digest = Digests.sha256();
    private final Map<Class<?>, ClassModel> classes = new HashMap<>();
    private final Set<List<Object>> followed = new HashSet<>();

    private CodeDigest() {}

    /** Empty if the loss and all layers are Chagres's own. */
    static String of(Objective objective, String network) throws UnprovableException {
        CodeDigest code = new CodeDigest();
        boolean custom = objective.name().equals(Objective.CUSTOM);
        if (custom) {
            code.addLoss(objective.loss());
        }
        for (Matcher name = LAYER_NAME.matcher(network); name.find(); ) {
            try {
                code.addInstance(Class.forName(
                        name.group(), false, Thread.currentThread().getContextClassLoader()));
            } catch (ClassNotFoundException _) {
                // The network has been parsed, so this is the short name of one of ours.
            }
        }
        return custom || !code.classes.isEmpty() ? HexFormat.of().formatHex(code.digest.digest()) : "";
    }

    private void addLoss(Loss loss) throws UnprovableException {
        List<Object> captured = new ArrayList<>();
        Map<String, Class<?>> named = new HashMap<>();
        try (var out = new ObjectOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), digest)) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) {
                captured.add(object);
                return object;
            }

            @Override
            protected void annotateClass(Class<?> type) {
                named.put(type.getName(), type);
            }
        }) {
            out.writeObject(loss);
        } catch (IOException e) {
            throw new UnprovableException("it cannot be serialized: " + e.getMessage());
        }
        for (Object object : captured) {
            if (object instanceof SerializedLambda lambda) {
                Class<?> home = named.getOrDefault(lambda.getCapturingClass().replace('/', '.'), loss.getClass());
                addCall(home, lambda.getImplClass(), lambda.getImplMethodName(), lambda.getImplMethodSignature());
            } else {
                addInstance(object.getClass());
            }
        }
    }

    /** Any method of an object may be called through one of its supertypes. */
    private void addInstance(Class<?> type) throws UnprovableException {
        if (isLibrary(type) || !followed.add(List.of(type))) {
            return;
        }
        if (type.isEnum()
                && !model(type).fields().stream()
                        .allMatch(field -> field.flags().has(AccessFlag.STATIC))) {
            throw new UnprovableException("it captures a " + type.getName() + ", whose fields are not serialized");
        }
        for (MethodModel method : model(type).methods()) {
            if (!method.flags().has(AccessFlag.STATIC)) {
                addMethod(type, method);
            }
        }
        if (type.getSuperclass() != null) {
            addInstance(type.getSuperclass());
        }
        for (Class<?> parent : type.getInterfaces()) {
            addInstance(parent);
        }
    }

    private void addCall(Class<?> caller, String owner, String name, String descriptor) throws UnprovableException {
        Class<?> type = load(caller, owner);
        if (name.equals("<init>")) {
            addInstance(type);
        }
        for (; type != null && !isLibrary(type); type = type.getSuperclass()) {
            for (MethodModel method : model(type).methods()) {
                if (method.methodName().equalsString(name)
                        && method.methodType().equalsString(descriptor)) {
                    addMethod(type, method);
                    return;
                }
            }
        }
        if (type != null
                && !type.isArray()
                && (!isPure(type) || IMPURE.matcher(type.getName() + "." + name).matches())) {
            throw new UnprovableException("it calls " + type.getName() + "." + name);
        }
    }

    private void addMethod(Class<?> type, MethodModel method) throws UnprovableException {
        String name = method.methodName().stringValue();
        if (!followed.add(List.of(type, name, method.methodType().stringValue()))) {
            return;
        }
        if (method.flags().has(AccessFlag.NATIVE)) {
            throw new UnprovableException("it calls the native method " + type.getName() + "." + name);
        }
        for (CodeElement element : method.code().map(code -> code.elementList()).orElse(List.of())) {
            switch (element) {
                case InvokeInstruction call ->
                    addCall(
                            type,
                            call.owner().asInternalName(),
                            call.name().stringValue(),
                            call.type().stringValue());
                case InvokeDynamicInstruction call -> addDynamicCall(type, call);
                case FieldInstruction field
                when field.opcode() == Opcode.GETSTATIC -> {
                    Class<?> owner = load(type, field.owner().asInternalName());
                    if (!isPure(owner)) {
                        throw new UnprovableException("it reads the static field " + owner.getName() + "."
                                + field.name().stringValue());
                    }
                }
                default -> {}
            }
        }
    }

    /** The bodies of lambdas, and method references. */
    private void addDynamicCall(Class<?> caller, InvokeDynamicInstruction call) throws UnprovableException {
        if (!call.bootstrapMethod().owner().packageName().startsWith("java.lang.")) {
            throw new UnprovableException(caller.getName() + " chooses what to call while it runs");
        }
        for (ConstantDesc argument : call.bootstrapArgs()) {
            if (argument instanceof DirectMethodHandleDesc handle
                    && handle.kind() != DirectMethodHandleDesc.Kind.GETTER) {
                String owner = handle.owner().descriptorString().replaceAll("^L(.*);$", "$1");
                addCall(caller, owner, handle.methodName(), handle.lookupDescriptor());
            }
        }
    }

    private static boolean isPure(Class<?> type) {
        return PURE.matcher(type.getName()).matches();
    }

    /** Its code is not followed. */
    private static boolean isLibrary(Class<?> type) {
        return type.isArray() || isPlatform(type.getClassLoader()) || isPure(type);
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isPlatform(@Nullable ClassLoader loader) {
        return loader == null || loader == ClassLoader.getPlatformClassLoader();
    }

    private static Class<?> load(Class<?> user, String internalName) throws UnprovableException {
        try {
            return Class.forName(internalName.replace('/', '.'), false, user.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw new UnprovableException("it uses a class that cannot be loaded: " + e.getMessage());
        }
    }

    private ClassModel model(Class<?> type) throws UnprovableException {
        ClassModel known = classes.get(type);
        if (known != null) {
            return known;
        }
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            if (file == null) {
                throw new IOException("there is none");
            }
            byte[] bytes = file.readAllBytes();
            digest.update(bytes);
            ClassModel model = ClassFile.of().parse(bytes);
            classes.put(type, model);
            return model;
        } catch (IOException | IllegalArgumentException e) {
            throw new UnprovableException("the class file of " + type.getName() + " cannot be read: " + e.getMessage());
        }
    }
}
